package dev.pollwatch.diagnose;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.Severity;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Small traces that set a scene for a detector, and what the stages make of them. */
public final class Scene {
    public static final long US = 1_000;
    public static final long MS = 1_000_000;
    public static final long S = 1_000_000_000;
    public static final String HERE = "src/here.rs:10:5";
    public static final String THERE = "src/there.rs:20:9";

    private Scene() {}

    /** A segment of a process that samples the CPU every 10 ms. */
    public static TraceWriter profiled(long openedNs) {
        return TraceWriter.opened(openedNs, "cpu.profile.enabled", "true", "cpu.profile.frequency_hz", "100");
    }

    /** Writes one boot's segments into a new folder, leaving out the index of each null. */
    public static Path boot(Path parent, TraceWriter... segments) throws IOException {
        Path folder = Files.createTempDirectory(parent, "run").resolve("abcd-1");
        for (int index = 0; index < segments.length; index++) {
            if (segments[index] != null) {
                segments[index].writeTo(folder.resolve("trace." + index + ".bin"));
            }
        }
        return folder;
    }

    static LocalRun run(Path parent, TraceWriter... segments) throws IOException {
        return LocalRun.of(boot(parent, segments));
    }

    static List<Finding> findings(LocalRun run, Kind kind) {
        return run.findings.stream().filter(finding -> finding.kind() == kind).toList();
    }

    static List<Finding> problems(List<Finding> findings) {
        return findings.stream()
                .filter(finding -> finding.severity() != Severity.INFO)
                .toList();
    }

    static long occurrences(List<Finding> findings) {
        return findings.stream().mapToLong(finding -> finding.cases().count()).sum();
    }

    /** The severity of the one finding of a kind, or null if there is none. */
    static Severity severity(LocalRun run, Kind kind) {
        List<Finding> found = findings(run, kind);
        assertThat(found).hasSizeLessThan(2);
        return found.isEmpty() ? null : found.get(0).severity();
    }

    static long sum(LocalRun run, Table table, String column) {
        return run.windows.stream()
                .filter(row -> row.table() == table)
                .mapToLong(row -> row.number(column))
                .sum();
    }

    /** A file among the recordings that are too large for the checkout, or are not ours. */
    public static Path recording(String path) {
        String folder = System.getProperty("pollwatch.test.recordings", "");
        assumeTrue(!folder.isEmpty() || Boolean.getBoolean("pollwatch.test.all"), "needs pollwatch.test.recordings");
        Path file = Path.of(folder, path);
        assertThat(file).exists();
        return file;
    }
}
