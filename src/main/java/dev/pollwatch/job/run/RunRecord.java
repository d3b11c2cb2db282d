package dev.pollwatch.job.run;

import dev.pollwatch.io.FileTree;
import dev.pollwatch.io.Locations;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.output.LedgerImport;
import dev.pollwatch.output.OutputFolder;
import dev.pollwatch.table.Table;
import dev.pollwatch.text.UsageException;
import java.io.IOException;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Says whether the last run on an output finished. One that did not may have written rows and still
 * hold others in state, so starting afresh over it would lose some and repeat others.
 *
 * <p>A run is marked finished when all its tasks have, just before Flink deletes its checkpoints.
 * Release 0.1 did so earlier, so its run counts as unfinished while its last checkpoint is there.
 *
 * @param lastCheckpoint the first checkpoint after the end of the input, or 0
 * @param id names the folder of the run's checkpoints
 * @param signature the command that resumes it
 */
public record RunRecord(boolean finished, long lastCheckpoint, String id, String signature) {
    private static final String FILE = "run";

    /** Higher than any checkpoint, so that none is resumed. */
    private static final long NO_CHECKPOINT = 999_999_999_999L;

    private static final Pattern FORMAT =
            Pattern.compile("(?s)(finished|unfinished) (\\d{1,18})\n([\\w-]+)\n(.*)");

    public static @Nullable RunRecord read(OutputFolder out) throws IOException {
        String text = out.read(FILE);
        if (text == null) {
            return null;
        }
        Matcher fields = FORMAT.matcher(text);
        if (!fields.matches()) {
            throw new UsageException(
                    Locations.show(out.own(FILE))
                            + ": is damaged; if no run is unfinished, remove it");
        }
        return new RunRecord(
                fields.group(1).equals("finished"),
                Long.parseLong(fields.group(2)),
                fields.group(3),
                fields.group(4));
    }

    public static @Nullable RunRecord unfinished(OutputFolder out) throws IOException {
        RunRecord last = read(out);
        return last == null || (last.finished && last.latestCheckpoint(out) == null) ? null : last;
    }

    /**
     * Begins a run that has no state, unless that would spoil what an unfinished one has written.
     */
    public static RunRecord beginAfresh(JobSettings settings) throws IOException {
        OutputFolder out = settings.outputFolder();
        RunRecord unfinished = unfinished(out);
        if (unfinished != null && !settings.abandonUnfinished() && unfinished.hasWritten(out)) {
            throw unfinished.refusal(
                    out,
                    "restore it from its last checkpoint or savepoint (flink run -s PATH, or the same pollwatch command if it ran embedded)");
        } else if (unfinished != null) {
            if (settings.abandonUnfinished()) {
                // Its last commit may have reached the tables and not the ledger.
                LedgerImport.distrust(out);
            }
            unfinished.removeCheckpoints(out);
        }
        return begin(settings);
    }

    /** Notes that a run goes on from a checkpoint or a savepoint. */
    public static RunRecord resume(JobSettings settings) throws IOException {
        RunRecord unfinished = unfinished(settings.outputFolder());
        return unfinished != null ? unfinished : begin(settings);
    }

    /** Notes the first checkpoint after the end of the input. Its commits may be yet to come. */
    public static void inputEnded(OutputFolder out, long lastCheckpoint) throws IOException {
        RunRecord run = read(out);
        if (run != null) {
            new RunRecord(false, lastCheckpoint, run.id, run.signature).write(out);
        }
    }

    /** The tasks also finish when a job is stopped with a savepoint, in the middle of its input. */
    static void finishIfInputEnded(OutputFolder out) throws IOException {
        RunRecord run = read(out);
        if (run != null && run.lastCheckpoint > 0) {
            run.finish(out);
        }
    }

    private void finish(OutputFolder out) throws IOException {
        new RunRecord(true, NO_CHECKPOINT, id, signature).write(out);
    }

    /** Removes what earlier attempts have left of their checkpoints, once the job has ended. */
    public void close(OutputFolder out) throws IOException {
        finish(out);
        removeCheckpoints(out);
    }

    public Path checkpoints(OutputFolder out) {
        return out.own("checkpoints/" + id);
    }

    /** The highest complete checkpoint of any of the jobs that have carried this run. */
    public @Nullable Path latestCheckpoint(OutputFolder out) throws IOException {
        TreeMap<Long, Path> complete = new TreeMap<>();
        FileTree.walk(
                checkpoints(out),
                file -> {
                    Path folder = file.getPath().getParent();
                    if (file.getPath().getName().equals("_metadata")
                            && file.getLen() > 0
                            && folder.getName().matches("chk-\\d{1,18}")) {
                        complete.put(
                                Long.parseLong(folder.getName().substring("chk-".length())),
                                folder);
                    }
                });
        return complete.ceilingKey(lastCheckpoint) == null ? null : complete.lastEntry().getValue();
    }

    public UsageException refusal(OutputFolder out, String howToResume) {
        return new UsageException(
                out
                        + ": holds an unfinished run ("
                        + signature
                        + "). Either "
                        + howToResume
                        + ", or choose another --out, or add --abandon-unfinished to give up the events that it still held");
    }

    private static RunRecord begin(JobSettings settings) throws IOException {
        RunRecord run = new RunRecord(false, 0, UUID.randomUUID().toString(), settings.signature());
        run.write(settings.outputFolder());
        return run;
    }

    private void removeCheckpoints(OutputFolder out) throws IOException {
        out.root().getFileSystem().delete(checkpoints(out), true);
    }

    private void write(OutputFolder out) throws IOException {
        out.write(
                FILE,
                (finished ? "finished" : "unfinished")
                        + " "
                        + lastCheckpoint
                        + "\n"
                        + id
                        + "\n"
                        + signature);
    }

    private boolean hasWritten(OutputFolder out) throws IOException {
        if (lastCheckpoint > 0) {
            // The record was rewritten at the end of the input, so the run's files predate it.
            return true;
        }
        long beganMs =
                out.root().getFileSystem().getFileStatus(out.own(FILE)).getModificationTime();
        for (Table table : Table.values()) {
            if (out.files(table).stream().anyMatch(file -> file.getModificationTime() >= beganMs)) {
                return true;
            }
        }
        return false;
    }
}
