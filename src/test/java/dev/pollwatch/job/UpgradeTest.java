package dev.pollwatch.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.cli.Main;
import dev.pollwatch.io.Locations;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.SmallFleet;
import dev.pollwatch.support.TestCluster;
import dev.pollwatch.support.ToyHost;
import dev.pollwatch.table.Table;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Reads a savepoint and an output that an earlier build wrote. Their inputs are in a mock bucket,
 * so they hold no machine's paths. {@code -Dpollwatch.test.regenerate=true} writes them anew.
 */
class UpgradeTest {
    private static final Path STORED = Path.of("testdata", "format-1");
    private static final MockBucket BUCKET = MockBucket.named("upgrade");
    private static final ToyHost TOY =
            ToyHost.of("toy", Instant.parse("2026-12-25T05:54:00Z").toEpochMilli());

    /** The wording of findings and the days on which a stack is repeated are free to change. */
    private static final List<String> COMPARED =
            List.of(
                    "polls",
                    "samples",
                    "segments",
                    "spawn_windows",
                    "worker_windows",
                    "runtime_windows",
                    "stack_windows");

    private static TestCluster cluster;

    @TempDir Path out;

    @BeforeAll
    static void start(@TempDir Path scratch) throws Exception {
        cluster = new TestCluster();
        if (Boolean.getBoolean("pollwatch.test.regenerate")) {
            regenerate(scratch);
        }
        SmallFleet.upload(stuckHost(), BUCKET);
        for (int index = 0; index < 4; index++) {
            TOY.upload(BUCKET, index, System.currentTimeMillis());
        }
    }

    @AfterAll
    static void stop() throws IOException {
        cluster.close();
    }

    @Test
    void theSavepointRestoresAtAnotherParallelismWithTheRowsOfAnUninterruptedRun(
            @TempDir Path uninterrupted) throws Exception {
        cluster.backfill(BUCKET.uri(), uninterrupted).finish();
        Map<String, String> expected = compared(uninterrupted);
        FileUtils.copyDirectory(STORED.resolve("output-at-savepoint").toFile(), out.toFile());
        assertThat(compared(out)).isNotEqualTo(expected);
        try (TestCluster.Job job =
                cluster.watch(
                        BUCKET.uri(),
                        out,
                        "parallelism.default=3",
                        "pollwatch.watch.forget-after=1s",
                        "execution.state-recovery.path=" + STORED.resolve("savepoint").toUri())) {
            job.commitUntilEqual(expected, () -> compared(out));
        }
    }

    @Test
    void theOutputIsQueriedAndAddedTo() throws Exception {
        StringWriter printed = new StringWriter();
        PrintWriter writer = new PrintWriter(printed);
        int exitCode =
                Main.run(
                        writer,
                        writer,
                        "sql",
                        STORED.resolve("output").toString(),
                        "--format=csv",
                        "SELECT host, count(*) AS polls FROM polls GROUP BY host");
        assertThat(printed.toString().lines())
                .containsExactly("host,polls", "toy," + 2 * ToyHost.POLLS_PER_SEGMENT);
        assertThat(exitCode).isZero();

        FileUtils.copyDirectory(STORED.resolve("output").toFile(), out.toFile());
        cluster.backfill(BUCKET.uri(), out, "pollwatch.hosts=toy").finish();
        assertThat(OutputDigest.query(out, "SELECT segment_index || status FROM segments"))
                .containsExactlyInAnyOrder("0ok", "1ok", "2ok", "3ok");
        assertThat(OutputDigest.count(out, Table.POLLS)).isEqualTo(4 * ToyHost.POLLS_PER_SEGMENT);
    }

    @Test
    void nothingStoredNamesALocalPath() throws IOException {
        try (Stream<Path> files = Files.walk(STORED)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                assertThat(
                                Stream.of("file:/", "/junit", ".inprogress")
                                        .filter(
                                                Files.readString(file, StandardCharsets.ISO_8859_1)
                                                        ::contains))
                        .as(file.toString())
                        .isEmpty();
            }
        }
    }

    /** The savepoint holds a stuck poll, events behind a frontier, and a segment behind a gap. */
    private static void regenerate(Path scratch) throws Exception {
        FileUtils.deleteDirectory(STORED.toFile());
        TOY.upload(BUCKET, 0, System.currentTimeMillis());
        TOY.upload(BUCKET, 1, System.currentTimeMillis());
        cluster.backfill(BUCKET.uri(), scratch.resolve("output")).finish();

        TOY.upload(BUCKET, 3, System.currentTimeMillis());
        SmallFleet.upload(stuckHost().subList(0, 3), BUCKET);
        Path watched = scratch.resolve("output-at-savepoint");
        try (TestCluster.Job job =
                cluster.watch(
                        BUCKET.uri(),
                        watched,
                        "execution.checkpointing.data-inline-threshold=1mb")) {
            job.commitUntil(
                    "five segments have rows",
                    () -> OutputDigest.count(watched, Table.SEGMENTS) == 5);
            // Once everything is committed, the sinks' state names no file.
            job.checkpoint();
            job.checkpoint();
            // With all state inlined it is one file, which names the folder that it was written to.
            String savepoint = job.savepoint("mock://upgrade/savepoints");
            FileUtils.copyInputStreamToFile(
                    Locations.open(Locations.resolve(savepoint + "/_metadata")),
                    STORED.resolve("savepoint/_metadata").toFile());
        }
        for (Path output : List.of(scratch.resolve("output"), watched)) {
            FileUtils.copyDirectory(
                    output.toFile(),
                    STORED.resolve(output.getFileName()).toFile(),
                    file -> !List.of("checkpoints", "lock").contains(file.getName()));
        }
    }

    private static List<String> stuckHost() throws IOException {
        return SmallFleet.keys().stream().filter(key -> key.contains("web-4")).toList();
    }

    private static Map<String, String> compared(Path output) throws IOException {
        Map<String, String> partials = OutputDigest.whileWatching(output);
        partials.keySet().retainAll(COMPARED);
        return partials;
    }
}
