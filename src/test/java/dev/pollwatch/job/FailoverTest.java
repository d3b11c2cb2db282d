package dev.pollwatch.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pollwatch.ingest.segment.SegmentKey;
import dev.pollwatch.job.run.RunRecord;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.output.WriterLock;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.Await;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.SmallFleet;
import dev.pollwatch.support.StallingDisk;
import dev.pollwatch.support.TestCluster;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Whatever dies, and whenever, the tables are those of a run in which nothing did. */
@Tag("slow")
class FailoverTest {
    private static TestCluster cluster;
    private static List<String> keys;
    private static Map<String, String> clean;
    private static Map<String, String> cleanWatch;

    private final MockBucket bucket = MockBucket.create();
    private final AtomicInteger loads = new AtomicInteger();
    private volatile Predicate<String> held = key -> false;

    @TempDir
    Path out;

    enum Victim {
        TASK_MANAGER,
        JOB_MANAGER
    }

    @BeforeAll
    static void runCleanly(@TempDir Path folder) throws Exception {
        cluster = new TestCluster();
        keys = SmallFleet.keys();
        cluster.backfill(SmallFleet.copy(keys, folder.resolve("in")), folder.resolve("out"))
                .finish();
        clean = OutputDigest.of(folder.resolve("out"));
        Path watched = folder.resolve("watched");
        MockBucket all = MockBucket.create();
        SmallFleet.upload(keys, all);
        try (TestCluster.Job job = cluster.watch(all.uri(), watched, "pollwatch.watch.forget-after=1s")) {
            job.commitUntilEqual(
                    OutputDigest.whileWatching(folder.resolve("out")), () -> OutputDigest.whileWatching(watched));
        }
        cleanWatch = OutputDigest.of(watched);
        assertThat(clean.get("segments")).startsWith(keys.size() + " rows");
        assertThat(clean)
                .allSatisfy((table, rows) -> assertThat(rows.startsWith("0 rows"))
                        .as(table)
                        .isEqualTo(List.of("decoder_fallbacks", "heap_windows", "open_requests", "wait_windows")
                                .contains(table)));
    }

    @AfterAll
    static void stop() throws Exception {
        cluster.close();
    }

    @BeforeEach
    void holdReadsOnRequest() {
        bucket.onOpen = key -> {
            while (MockBucket.isLoading() && held.test(key)) {
                LockSupport.parkNanos(5_000_000);
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptedIOException();
                }
            }
            loads.addAndGet(MockBucket.isLoading() ? 1 : 0);
        };
    }

    @ParameterizedTest
    @EnumSource
    void backfillSurvivesKillsBeforeAnyCheckpointJustAfterACommitAndBetweenTwo(Victim victim) throws Exception {
        SmallFleet.upload(keys, bucket);
        holdFromIndex(1);
        TestCluster.Job job = cluster.backfill(bucket.uri(), out);
        Await.until("reading has begun", () -> loads.get() > 0);
        kill(victim, job);

        holdFromIndex(2);
        job.commitUntil("polls are committed", () -> OutputDigest.count(out, Table.POLLS) > 0);
        kill(victim, job);

        job.checkpoint();
        int before = loads.get();
        holdFromIndex(3);
        Await.until("more has been read", () -> loads.get() > before);
        kill(victim, job);

        held = key -> false;
        job.finish();
        assertThat(OutputDigest.of(out)).isEqualTo(clean);
        assertThat(RunRecord.unfinished(new OutputFolder(out.toString()))).isNull();
        assertThat(CliRun.of("backfill", bucket.uri(), "--out", out).err()).contains("Nothing new");
    }

    @ParameterizedTest
    @EnumSource
    void backfillSurvivesKillsAfterSomeReadersHaveFinished(Victim victim) throws Exception {
        SmallFleet.upload(keys, bucket);
        held = key -> key.endsWith("-6.bin.gz");
        TestCluster.Job job = cluster.backfill(bucket.uri(), out, "parallelism.default=4");
        job.commitUntil("readers have finished", () -> job.hasFinishedReaders(2));
        job.checkpoint();
        kill(victim, job);
        held = key -> false;
        job.finish();
        assertThat(OutputDigest.of(out)).isEqualTo(clean);
    }

    @Test
    void watchSurvivesBothKillsAndRestoresAtOtherParallelisms() throws Exception {
        String checkpoint;
        try (TestCluster.Job job = cluster.watch(bucket.uri(), out)) {
            SmallFleet.upload(keys.subList(0, 4), bucket);
            job.commitUntil("polls are committed", () -> OutputDigest.count(out, Table.POLLS) > 0);
            cluster.killTaskManager();
            job.checkpoint();

            // The enumerator plans these after the checkpoint, and is not rolled back with the
            // readers.
            uploadAndAwait(keys.subList(4, 6));
            cluster.killTaskManager();
            uploadAndAwait(keys.subList(6, 8));
            job.killJobManager();
            uploadAndAwait(keys.subList(8, 10));
            checkpoint = job.checkpoint();
        }
        try (TestCluster.Job job = cluster.watch(
                bucket.uri(), out, "parallelism.default=3", "execution.state-recovery.path=" + checkpoint)) {
            uploadAndAwait(keys.subList(10, 12));
            checkpoint = job.checkpoint();
        }
        SmallFleet.upload(keys.subList(12, keys.size()), bucket);
        try (TestCluster.Job job = cluster.watch(
                bucket.uri(),
                out,
                "parallelism.default=1",
                "execution.state-recovery.path=" + checkpoint,
                "pollwatch.watch.forget-after=1s")) {
            job.commitUntilEqual(cleanWatch, () -> OutputDigest.of(out));
            job.checkpoint();
        }
        assertThat(OutputDigest.of(out)).isEqualTo(cleanWatch);
    }

    @Test
    void aStalledSinkChangesNoRow() throws Exception {
        SmallFleet.upload(keys, bucket);
        StallingDisk.PERMITS.drainPermits();
        try (TestCluster.Job job = cluster.watch(
                bucket.uri(), "stalling://" + out, "pollwatch.watch.forget-after=1s", "pollwatch.lateness=0s")) {
            try {
                Await.until("a sink stalls", StallingDisk.PERMITS::hasQueuedThreads);
                // Longer than every timeout above.
                Thread.sleep(2500);
            } finally {
                StallingDisk.PERMITS.release(1_000_000);
            }
            job.commitUntilEqual(cleanWatch, () -> OutputDigest.of(out));
        }
    }

    @Test
    void aBackfillIsFinishedOnlyAfterItsLastCommit() throws Exception {
        SmallFleet.upload(keys.subList(0, 2), bucket);
        OutputFolder folder = new OutputFolder(out.toString());
        StallingDisk.PERMITS.release(1_000_000);
        CompletableFuture<Void> mayCommit = new CompletableFuture<>();
        StallingDisk.beforeCommit = mayCommit::join;
        try (TestCluster.Job job = cluster.backfill(bucket.uri(), "stalling://" + out)) {
            try {
                Await.until(
                        "the input has ended",
                        () -> RunRecord.read(folder) != null
                                && RunRecord.read(folder).lastCheckpoint() > 0);
                assertThat(folder.files(Table.POLLS)).isEmpty();
                assertThat(RunRecord.unfinished(folder)).isNotNull();
            } finally {
                mayCommit.complete(null);
            }
            job.finish();
        }
        assertThat(RunRecord.unfinished(folder)).isNull();
    }

    @Test
    void aSecondWriterAndAFreshStartOverAnUnfinishedRunAreRefused() throws Exception {
        SmallFleet.upload(keys.subList(0, 4), bucket);
        try (TestCluster.Job job = cluster.watch(bucket.uri(), out)) {
            job.commitUntil("polls are committed", () -> OutputDigest.count(out, Table.POLLS) > 0);
            assertThatThrownBy(cluster.backfill(bucket.uri(), out)::finish)
                    .hasStackTraceContaining("another pollwatch is writing there; stop it first");
        }
        WriterLock.acquire(new OutputFolder(out.toString()), Duration.ofMinutes(1))
                .close();
        assertThatThrownBy(cluster.backfill(bucket.uri(), out)::finish)
                .hasStackTraceContaining("holds an unfinished run (watch " + bucket.uri())
                .hasStackTraceContaining("flink run -s PATH");
        cluster.backfill(bucket.uri(), out, "pollwatch.abandon-unfinished=true").finish();
        assertThat(RunRecord.unfinished(new OutputFolder(out.toString()))).isNull();
    }

    private void uploadAndAwait(List<String> some) throws Exception {
        int before = loads.get();
        SmallFleet.upload(some, bucket);
        Await.until("they are read", () -> loads.get() >= before + some.size());
    }

    private void holdFromIndex(int index) {
        held = key -> SegmentKey.parse(key).index() >= index;
    }

    private static void kill(Victim victim, TestCluster.Job job) throws Exception {
        switch (victim) {
            case TASK_MANAGER -> cluster.killTaskManager();
            case JOB_MANAGER -> job.killJobManager();
        }
    }
}
