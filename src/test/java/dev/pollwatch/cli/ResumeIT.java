package dev.pollwatch.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.ingest.segment.SegmentKey;
import dev.pollwatch.job.run.RunRecord;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.Launched;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.Programs;
import dev.pollwatch.support.SmallFleet;
import dev.pollwatch.support.ToyHost;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills the whole embedded process, and runs the same command again. */
class ResumeIT {
    private static final String OFTEN = "-Dexecution.checkpointing.interval=200ms";
    private static final int SIGINT = 130;

    private static List<String> keys;
    private static Map<String, String> clean;
    private static Map<String, String> cleanWatch;

    @TempDir
    Path in;

    @TempDir
    Path out;

    /** The real command over {@code mock://fleet}, where reads from some index on never return. */
    public static final class HeldBackfill {
        private HeldBackfill() {}

        public static void main(String[] arguments) throws IOException {
            MockBucket bucket = MockBucket.named("fleet");
            SmallFleet.upload(SmallFleet.keys(), bucket);
            bucket.onOpen = key -> {
                if (MockBucket.isLoading() && SegmentKey.parse(key).index() >= Integer.parseInt(arguments[0])) {
                    System.err.println("held");
                    new Semaphore(0).acquireUninterruptibly();
                }
            };
            Main.main(Arrays.copyOfRange(arguments, 1, arguments.length));
        }
    }

    @BeforeAll
    static void runCleanly(@TempDir Path folder) throws Exception {
        keys = SmallFleet.keys();
        try (Launched run = Launched.pollwatch(
                "backfill", SmallFleet.copy(keys, folder.resolve("in")), "--out", folder.resolve("out"))) {
            run.succeed();
        }
        clean = OutputDigest.of(folder.resolve("out"));
        cleanWatch = OutputDigest.whileWatching(folder.resolve("out"));
    }

    @Test
    void backfillResumesAfterKillsAndCtrlC() throws Exception {
        try (Launched beforeAnyCheckpoint = backfill(1)) {
            beforeAnyCheckpoint.await(
                    "it is held", () -> beforeAnyCheckpoint.err().contains("held"));
        }
        assertThat(OutputDigest.count(out, Table.POLLS))
                .as("queries ignore unfinished files")
                .isZero();
        try (Launched justAfterACommit = backfill(2, OFTEN)) {
            justAfterACommit.await("polls are committed", () -> files() > 0);
        }
        try (Launched interrupted = backfill(3, "--parallelism=3")) {
            interrupted.await("it is held", () -> interrupted.err().contains("held"));
            assertThat(interrupted.interrupt()).isEqualTo(SIGINT);
            assertThat(interrupted.err())
                    .contains("Resuming the unfinished run", "Run the same command to resume")
                    .doesNotContain("Exception");
        }
        try (Launched other = Launched.pollwatch("backfill", SmallFleet.copy(keys, in), "--out", out)) {
            assertThat(other.exitCode()).isEqualTo(ExitCode.USAGE);
            assertThat(other.err())
                    .hasLineCount(1)
                    .contains("holds an unfinished run (backfill mock://fleet/traces)", "run that command again");
        }
        try (Launched last = backfill(Integer.MAX_VALUE, "--parallelism=1")) {
            assertThat(last.succeed()).contains(keys.size() + " ok");
        }
        assertThat(OutputDigest.of(out)).isEqualTo(clean);
        assertThat(out.resolve("_pollwatch/checkpoints")).isEmptyDirectory();
    }

    @Test
    void watchResumesAfterKillsAndCtrlC() throws Exception {
        SmallFleet.copy(keys.subList(0, 4), in);
        try (Launched justAfterACommit = watch(OFTEN)) {
            justAfterACommit.await("polls are committed", () -> files() > 0);
            try (Launched second = watch()) {
                assertThat(second.exitCode()).isEqualTo(ExitCode.USAGE);
                assertThat(second.err()).contains("another pollwatch is writing there");
            }
            int before = files();
            SmallFleet.copy(keys.subList(4, 5), in);
            justAfterACommit.await("more polls are committed", () -> files() > before);
        }
        SmallFleet.copy(keys.subList(5, 9), in);
        try (Launched betweenCheckpoints = watch("--parallelism=3")) {
            betweenCheckpoints.await(
                    "it announces", () -> betweenCheckpoints.out().contains("critical stuck_worker shop/web-4"));
        }
        long before = OutputDigest.count(out, Table.FINDINGS);
        try (Launched interrupted = watch("--format=json")) {
            interrupted.await("it announces again", () -> interrupted.out().contains("\"kind\":\"stuck_worker\""));
            assertThat(interrupted.interrupt()).isEqualTo(SIGINT);
        }
        assertThat(OutputDigest.count(out, Table.FINDINGS))
                .as("Ctrl-C commits what has been read")
                .isGreaterThan(before);

        SmallFleet.copy(keys.subList(9, keys.size()), in);
        try (Launched last = watch(OFTEN, "--parallelism=1", "-Dpollwatch.watch.forget-after=5s")) {
            last.await(
                    "the tables are those of a clean run",
                    () -> OutputDigest.whileWatching(out).equals(cleanWatch));
            last.interrupt();
        }
        assertThat(OutputDigest.whileWatching(out)).isEqualTo(cleanWatch);
    }

    @Test
    void theSameCommandResumesFromTheRunsOwnCheckpointThoughItNamesAnOlderOne(@TempDir Path kept) throws Exception {
        long nowMs = System.currentTimeMillis();
        ToyHost host = ToyHost.of("a", nowMs - 240_000);
        List<String> flags = new ArrayList<>(List.of(OFTEN));
        for (int index = 0; index < 3; index++) {
            // A poll in a segment's last second stays in state until the next one is read.
            long lateNs = Duration.ofSeconds(60 + 60 * index).plusMillis(500).toNanos();
            host.trace(index)
                    .poll(lateNs, lateNs + 1000, 0, 1000 + index, "src/late.rs:1:1")
                    .writeTo(in.resolve(host.key(index)));
            if (index == 2) {
                flags.add("-Dpollwatch.watch.flush-after=2s");
            }
            long polls = List.of(4, 9, 15).get(index);
            try (Launched run = watch(flags.toArray(String[]::new))) {
                run.await("it is committed", () -> OutputDigest.count(out, Table.POLLS) >= polls);
                assertThat(run.interrupt()).isEqualTo(SIGINT);
            }
            if (index == 0) {
                OutputFolder folder = new OutputFolder(out.toString());
                FileUtils.copyDirectory(
                        new File(RunRecord.unfinished(folder)
                                .latestCheckpoint(folder)
                                .getPath()),
                        kept.toFile());
                flags.add("-Dexecution.state-recovery.path=" + kept);
            }
        }
        assertThat(OutputDigest.query(out, "SELECT count(*) || ' ' || count(DISTINCT task_id) FROM polls"))
                .containsExactly("15 15");
    }

    @Test
    void aJobThatKeepsFailingSaysWhyAndGivesUp() throws Exception {
        ToyHost.of("a", System.currentTimeMillis()).write(in, 0, System.currentTimeMillis());
        new OutputFolder(out.toString()).prepareForWriting();
        Files.createFile(out.resolve("polls"));
        try (Launched run = Launched.pollwatch(
                "backfill",
                in,
                "--out",
                out,
                "-Drestart-strategy.exponential-delay.attempts-before-reset-backoff=3",
                "-Drestart-strategy.exponential-delay.initial-backoff=2s")) {
            assertThat(run.exitCode()).isEqualTo(ExitCode.FAILED);
            assertThat(run.err())
                    .containsPattern("Restarting from the last checkpoint after .*polls")
                    .containsPattern("pollwatch: .*polls");
        }
    }

    @Test
    void aFullDiskIsNamed() throws Exception {
        long nowMs = System.currentTimeMillis();
        ToyHost.of("a", nowMs - 60_000).write(in, 0, nowMs);
        String fillOnceStarted = "(until [ -e \"$0/_pollwatch/checkpoints\" ]; do kill -0 $$ || exit; sleep 0.1; done;"
                + " while kill -0 $$; do cat /dev/zero >>\"$0/_filler\"; sleep 0.1; done) 2>/dev/null & exec \"$@\"";
        List<String> command = new ArrayList<>(List.of("sh", "-c", fillOnceStarted, out.toString()));
        command.addAll(Launched.java(
                Main.class,
                "watch",
                in,
                "--out",
                out,
                OFTEN,
                "-Drestart-strategy.exponential-delay.attempts-before-reset-backoff=1"));
        try (Launched run = new Launched(Programs.withSmallDisk(out, "1m", command))) {
            assertThat(run.exitCode()).isEqualTo(ExitCode.FAILED);
            assertThat(run.err().lines().skip(1))
                    .hasSizeGreaterThan(1)
                    .allMatch(line -> line.matches(".*(the disk of .* has [\\d.]+ (B|KiB) free|No space left).*"));
        }
    }

    private int files() throws IOException {
        return new OutputFolder(out.toString()).files(Table.POLLS).size();
    }

    private Launched backfill(int heldFromIndex, String... options) throws IOException {
        return new Launched(Launched.java(
                HeldBackfill.class, heldFromIndex, "backfill", "mock://fleet/traces", "--out", out, List.of(options)));
    }

    private Launched watch(String... options) throws IOException {
        return Launched.pollwatch(
                "watch", in, "--out", out, "--detail=all", "-Dpollwatch.watch.interval=200ms", List.of(options));
    }
}
