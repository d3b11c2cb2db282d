package dev.pollwatch.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.io.FileTree;
import dev.pollwatch.io.Locations;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.TestCluster;
import dev.pollwatch.table.Table;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.flink.core.fs.FileStatus;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Reads what release 0.2.0 stored: a watch that was stopped amid a stuck poll, spans and a leak.
 */
class Format2Test {
    private static final Path STORED = Path.of("testdata", "format-2");
    private static final String NOTABLE = "pollwatch.detail=notable";
    private static final String WINDOW = "pollwatch.window=2s";
    private static final MockBucket BUCKET = MockBucket.named("format-2");

    private static TestCluster cluster;

    @TempDir Path out;
    @TempDir Path uninterrupted;

    @BeforeAll
    static void start(@TempDir Path scratch) throws Exception {
        cluster = new TestCluster();
        if (Boolean.getBoolean("pollwatch.test.write-savepoint")) {
            store(scratch);
        }
    }

    @AfterAll
    static void stop() throws IOException {
        cluster.close();
    }

    @Test
    void theSavepointRestoresAtAnotherParallelismWithTheRowsOfAnUninterruptedRun()
            throws Exception {
        upload(".*");
        cluster.backfill(BUCKET.uri(), uninterrupted, NOTABLE, WINDOW).finish();
        Map<String, String> expected = OutputDigest.whileWatching(uninterrupted);
        FileUtils.copyDirectory(STORED.resolve("output-at-savepoint").toFile(), out.toFile());
        assertThat(OutputDigest.count(out, Table.SPAN_WINDOWS)).isPositive();
        assertThat(OutputDigest.whileWatching(out)).isNotEqualTo(expected);

        try (TestCluster.Job job =
                cluster.watch(
                        BUCKET.uri(),
                        out,
                        NOTABLE,
                        WINDOW,
                        "parallelism.default=3",
                        "pollwatch.watch.forget-after=1s",
                        "execution.state-recovery.path=" + STORED.resolve("savepoint").toUri())) {
            job.commitUntilEqual(expected, () -> OutputDigest.whileWatching(out));
        }
    }

    @Test
    void nothingStoredNamesALocalPath() throws IOException {
        for (Path file : UpgradeTest.filesIn(STORED)) {
            String content = Files.readString(file, StandardCharsets.ISO_8859_1);
            assertThat(Stream.of("file:/", "/junit", ".inprogress").filter(content::contains))
                    .as(file.toString())
                    .isEmpty();
        }
    }

    /** How the fixture was made. It never overwrites one. */
    private static void store(Path scratch) throws Exception {
        Path output = scratch.resolve("out");
        upload(".*-[0-2]\\.bin\\.gz");
        try (TestCluster.Job job = cluster.watch(BUCKET.uri(), output, NOTABLE, WINDOW)) {
            job.commitUntilEqual(6L, () -> OutputDigest.count(output, Table.SEGMENTS));
            // Its metadata names the folder that it was written to.
            String savepoint = job.savepoint(MockBucket.named("savepoints").uri() + "/format-2");
            for (FileStatus file : FileTree.children(Locations.resolve(savepoint))) {
                Path copy =
                        Files.createDirectories(STORED.resolve("savepoint"))
                                .resolve(file.getPath().getName());
                try (InputStream in = Locations.open(file.getPath())) {
                    Files.copy(in, copy);
                }
            }
        }
        FileUtils.deleteDirectory(output.resolve("_pollwatch/checkpoints").toFile());
        Files.deleteIfExists(output.resolve("_pollwatch/lock"));
        FileUtils.moveDirectory(output.toFile(), STORED.resolve("output-at-savepoint").toFile());
    }

    private static void upload(String keys) throws IOException {
        for (String recording : List.of("fleet", "requests/memory-leak")) {
            Path input = Path.of("testdata", recording);
            for (Path file : UpgradeTest.filesIn(input)) {
                String key = input.relativize(file).toString();
                if (key.matches(".*(=storefront|=web-4)/.*") && key.matches(keys)) {
                    BUCKET.put(key, Files.readAllBytes(file), System.currentTimeMillis());
                }
            }
        }
    }
}
