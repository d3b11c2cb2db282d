package dev.pollwatch.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.Await;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.StallingDisk;
import dev.pollwatch.support.TestCluster;
import dev.pollwatch.support.ToyHost;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A restore gives each row once, or is refused with the way out. */
@Tag("slow")
class RestoreTest {
    private static final String RESTORE = "execution.state-recovery.path=";
    private static TestCluster cluster;

    private final MockBucket bucket = MockBucket.create();
    private final long nowMs = System.currentTimeMillis();
    private final ToyHost host = ToyHost.of("a", nowMs - 600_000);

    @TempDir
    Path folder;

    private Path out;

    @BeforeAll
    static void start() throws Exception {
        cluster = new TestCluster();
    }

    @AfterAll
    static void stop() throws Exception {
        cluster.close();
    }

    @BeforeEach
    void uploadTwo() throws IOException {
        out = folder.resolve("out");
        StallingDisk.PERMITS.release(1_000_000);
        host.upload(bucket, 0, nowMs);
        host.upload(bucket, 1, nowMs);
    }

    @AfterEach
    void letCommitsThrough() {
        StallingDisk.beforeCommit = () -> {};
    }

    @Test
    void aSavepointThatTheOutputHasOvertakenIsRefused() throws Exception {
        String savepoint;
        String checkpoint;
        try (TestCluster.Job job = cluster.watch(bucket.uri(), out)) {
            awaitPolls(job, out, 2);
            savepoint = job.savepoint(folder.resolve("savepoints").toString());
            host.upload(bucket, 2, nowMs);
            awaitPolls(job, out, 3);
            checkpoint = job.checkpoint();
        }
        try (TestCluster.Job job = cluster.watch(bucket.uri(), out, RESTORE + savepoint)) {
            assertThatThrownBy(() -> awaitPolls(job, out, 3))
                    .hasStackTraceContaining("rows would be repeated or lost")
                    .hasStackTraceContaining(checkpoint.replace("file:", ""));
        }
        host.upload(bucket, 3, nowMs);
        try (TestCluster.Job job = cluster.watch(bucket.uri(), out, RESTORE + checkpoint)) {
            awaitPolls(job, out, 4);
        }
    }

    @Test
    void anOutputWithRowsYetToCommitCanBeCopiedAndMoved() throws Exception {
        String checkpoint = out.relativize(dieBeforeTheFirstCommit()).toString();
        Path copy = folder.resolve("copy");
        FileUtils.copyDirectory(out.toFile(), copy.toFile());
        Path moved = Files.move(out, folder.resolve("moved"));
        for (Path each : List.of(copy, moved)) {
            try (TestCluster.Job job =
                    cluster.watch(bucket.uri(), "stalling://" + each, RESTORE + each.resolve(checkpoint))) {
                awaitPolls(job, each, 2);
            }
        }
        assertThat(out).doesNotExist();
    }

    @Test
    void aPendingFileThatIsGoneIsAnError() throws Exception {
        Path checkpoint = dieBeforeTheFirstCommit();
        for (Path hidden : hiddenFiles("polls")) {
            Files.delete(hidden);
        }
        try (TestCluster.Job job = cluster.watch(bucket.uri(), "stalling://" + out, RESTORE + checkpoint)) {
            assertThatThrownBy(() -> awaitPolls(job, out, 2))
                    .hasStackTraceContaining("the checkpoint has rows in this file, and it is gone");
        }
    }

    @Test
    void aStartWithoutTheCheckpointOfAFirstCommitThatFailedReadsItsSegments() throws Exception {
        dieBeforeTheFirstCommit();
        cluster.backfill(bucket.uri(), out).finish();
        assertThat(OutputDigest.count(out, Table.POLLS)).isEqualTo(2 * ToyHost.POLLS_PER_SEGMENT);
    }

    @Test
    void compactRemovesHiddenFilesOnceNoCheckpointNeedsThem() throws Exception {
        ToyHost old = ToyHost.of("old", nowMs - Duration.ofHours(3).toMillis());
        old.upload(bucket, 0, nowMs);
        dieBeforeTheFirstCommit("pollwatch.hosts=old", "pollwatch.from=-4h");
        List<Path> pending = hiddenFiles("polls");
        CliRun.ok("compact", out);
        assertThat(hiddenFiles("polls")).isNotEmpty().isEqualTo(pending);
        cluster.backfill(bucket.uri(), out, "pollwatch.abandon-unfinished=true").finish();
        assertThat(CliRun.ok("compact", out).out()).contains("that an interrupted run left");
        assertThat(hiddenFiles("")).isEmpty();
    }

    /** Returns the checkpoint whose files stay hidden. */
    private Path dieBeforeTheFirstCommit(String... options) throws Exception {
        Semaphore reached = new Semaphore(0);
        StallingDisk.beforeCommit = () -> {
            reached.release();
            try {
                new Semaphore(0).acquire();
            } catch (InterruptedException killed) {
                throw new IllegalStateException(killed);
            }
        };
        try (TestCluster.Job job = cluster.watch(
                bucket.uri(),
                "stalling://" + out,
                Stream.concat(Stream.of(options), Stream.of("parallelism.default=1"))
                        .toArray(String[]::new))) {
            Await.until(
                    "polls are written",
                    () -> job.metric("numSegments") == (options.length == 0 ? 2 : 1)
                            && !hiddenFiles("polls").isEmpty());
            String checkpoint = job.checkpoint();
            reached.acquire();
            return Path.of(URI.create(checkpoint).getPath());
        } finally {
            letCommitsThrough();
        }
    }

    private List<Path> hiddenFiles(String table) throws IOException {
        if (!Files.exists(out.resolve(table))) {
            return List.of();
        }
        try (Stream<Path> all = Files.walk(out.resolve(table))) {
            return all.filter(file -> file.getFileName().toString().startsWith(".part-"))
                    .sorted()
                    .toList();
        }
    }

    private static void awaitPolls(TestCluster.Job job, Path output, long segments) throws Exception {
        job.commitUntilEqual(segments * ToyHost.POLLS_PER_SEGMENT, () -> OutputDigest.count(output, Table.POLLS));
    }
}
