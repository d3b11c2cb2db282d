package dev.pollwatch.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.Await;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.TestCluster;
import dev.pollwatch.support.ToyHost;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is read depends on what the output holds, and not on when a run starts. */
@Tag("slow")
class CarryingOnTest {
    private static final long MINUTE_MS = 60_000;
    private static final String QUICK = "pollwatch.watch.flush-after=1s";
    private static final String RESTORE = "execution.state-recovery.path=";
    private static TestCluster cluster;

    private final MockBucket bucket = MockBucket.create();
    private final long nowMs = System.currentTimeMillis();
    private final ToyHost host = ToyHost.of("a", nowMs - 44 * MINUTE_MS);

    @TempDir
    Path out;

    @TempDir
    Path in;

    @BeforeAll
    static void start() throws Exception {
        cluster = new TestCluster();
    }

    @AfterAll
    static void stop() throws Exception {
        cluster.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWatchLongAfterABackfillReadsWhatLiesBetween(boolean local) throws Exception {
        Object input = local ? in : bucket.uri();
        upload(host, 0, 4);
        cluster.backfill(input, out).finish();
        upload(host, 4, 44);
        try (TestCluster.Job job = cluster.watch(input, out, QUICK)) {
            awaitSegments(job, 44);
        }
    }

    @Test
    void aWatchKilledBeforeAnyCheckpointKeepsItsBeginning() throws Exception {
        upload(host, 39, 44);
        try (TestCluster.Job job = cluster.watch(bucket.uri(), out)) {
            Await.until("they are read", () -> job.metric("numSegments") > 0);
        }
        // A shorter reach stands for a later start.
        try (TestCluster.Job job =
                cluster.watch(bucket.uri(), out, QUICK, "pollwatch.watch.initial-age=1s", "pollwatch.lateness=1s")) {
            awaitSegments(job, 5);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWatchResumedWithAWiderScopeReadsAllOfIt(boolean local) throws Exception {
        Object input = local ? in : bucket.uri();
        upload(host, 0, 44);
        upload(ToyHost.of("b", host.bootMs()), 0, 44);
        String checkpoint;
        try (TestCluster.Job job = cluster.watch(
                input, out, QUICK, "pollwatch.hosts=a", "pollwatch.from=" + opened(40), "pollwatch.lateness=1s")) {
            awaitSegments(job, 4);
            checkpoint = job.checkpoint();
        }
        try (TestCluster.Job job =
                cluster.watch(input, out, QUICK, "pollwatch.from=" + opened(0), RESTORE + checkpoint)) {
            awaitSegments(job, 88);
        }
    }

    @Test
    void aBackfillAddsHistoryToAStoppedWatchWhichThenGoesOn() throws Exception {
        upload(host, 0, 42);
        String checkpoint;
        try (TestCluster.Job job =
                cluster.watch(bucket.uri(), out, "pollwatch.from=" + opened(40), "pollwatch.lateness=1s")) {
            job.commitUntil("it has read", () -> OutputDigest.count(out, Table.SEGMENTS) > 0);
            checkpoint = job.checkpoint();
        }
        cluster.backfill(bucket.uri(), out, RESTORE + checkpoint, "execution.checkpointing.interval=200ms")
                .finish();
        assertThat(OutputDigest.count(out, Table.POLLS)).isEqualTo(42 * ToyHost.POLLS_PER_SEGMENT);
        upload(host, 42, 44);
        try (TestCluster.Job job = cluster.watch(bucket.uri(), out, QUICK)) {
            awaitSegments(job, 44);
        }
    }

    @Test
    void indexesThatVanishBetweenTwoBackfillsAreMissing() throws Exception {
        upload(host, 0, 3);
        cluster.backfill(bucket.uri(), out).finish();
        IntStream.range(0, 3).forEach(index -> bucket.remove(host.key(index)));
        upload(host, 10, 12);
        cluster.backfill(bucket.uri(), out).finish();
        assertThat(OutputDigest.query(out, "SELECT segment_index FROM segments WHERE status = 'missing' ORDER BY 1"))
                .containsExactly("3", "4", "5", "6", "7", "8", "9");

        upload(host, 3, 9);
        cluster.backfill(bucket.uri(), out).finish();
        assertThat(CliRun.of("report", out).out()).contains("is missing", "1 missing");
        upload(host, 9, 10);
        cluster.backfill(bucket.uri(), out).finish();
        assertThat(CliRun.of("report", out).out()).contains("5 ok, 7 late").doesNotContain("missing");
    }

    @Test
    void anEarlierRangeThatIsReadLastMarksItsSeamAndItsGap() throws Exception {
        ToyHost gapped = ToyHost.of("b", host.bootMs());
        upload(host, 0, 8);
        upload(gapped, 0, 3);
        upload(gapped, 4, 8);
        cluster.backfill(bucket.uri(), out, "pollwatch.from=" + opened(4)).finish();
        cluster.backfill(bucket.uri(), out, "pollwatch.to=" + opened(4)).finish();
        assertThat(OutputDigest.query(out, "SELECT host || segment_index FROM segments WHERE status = 'missing'"))
                .containsExactly("b3");
        assertThat(OutputDigest.query(out, "SELECT host FROM findings WHERE cause = 'seam'"))
                .containsExactly("a");
        assertThat(OutputDigest.count(out, Table.POLLS)).isEqualTo(15 * ToyHost.POLLS_PER_SEGMENT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"trace.0.bin", "trace.0.bin.gz"})
    void aSegmentThatWasHalfCopiedIsCompleted(String name) throws Exception {
        long secondNs = 1_000_000_000L;
        TraceWriter trace = TraceWriter.opened(secondNs, "boot_id", "abcd-1");
        for (long poll = 0; poll < 4001; poll++) {
            long startNs = 2 * secondNs + poll * 1_000_000;
            trace.poll(startNs, startNs + 1 + poll * poll % 900_000, (int) poll % 2, 1 + poll, "src/main.rs:1:1");
        }
        byte[] plain = trace.seal(60 * secondNs, true).bytes();
        byte[] whole = name.endsWith(".gz") ? TraceWriter.gzip(plain) : plain;
        for (int bytes : new int[] {whole.length / 4, whole.length * 2 / 3, whole.length, whole.length}) {
            Files.write(in.resolve(name), Arrays.copyOf(whole, bytes));
            cluster.backfill(in, out).finish();
            assertThat(OutputDigest.count(out, Table.POLLS)).isPositive();
        }
        assertThat(
                        OutputDigest.query(
                                out,
                                "SELECT count(*) || ' ' || count(DISTINCT task_id) || ' ' || (SELECT sum(polls) FROM spawn_windows) FROM polls"))
                .containsExactly("4001 4001 4001");
        assertThat(CliRun.of("report", out).out()).doesNotContain("truncated");
    }

    @ParameterizedTest
    @ValueSource(ints = {20, 7 * 60})
    void aHostWhoseClockIsSlowIsReadAndAlerts(int slowMinutes) throws Exception {
        ToyHost slow = ToyHost.of("slow", nowMs - slowMinutes * MINUTE_MS);
        upload(host, 43, 44);
        try (TestCluster.Job job =
                cluster.watch(bucket.uri(), out, "pollwatch.watch.sweep-interval=1s", "pollwatch.lateness=1s")) {
            job.commitUntil("the other host is read", () -> OutputDigest.count(out, Table.SEGMENTS) == 1);
            bucket.put(slow.key(0), slow.stuckSegment(0), System.currentTimeMillis());
            Await.until("its stuck worker alerts", () -> job.metric("stuckWorkers") == 1);
            assertThat(job.metric("skewedClocks")).isOne();
        }
    }

    /** Each is uploaded as it closes, to the bucket and to the folder. */
    private void upload(ToyHost from, int first, int end) throws IOException {
        for (int index = first; index < end; index++) {
            long closedMs = from.bootMs() + (index + 1) * MINUTE_MS - 2000;
            from.upload(bucket, index, closedMs);
            from.write(in, index, closedMs);
        }
    }

    private Instant opened(int index) {
        return Instant.ofEpochMilli(host.bootMs() + index * MINUTE_MS);
    }

    private void awaitSegments(TestCluster.Job job, long count) throws Exception {
        job.commitUntilEqual(
                List.of(count, count * ToyHost.POLLS_PER_SEGMENT),
                () -> List.of(OutputDigest.count(out, Table.SEGMENTS), OutputDigest.count(out, Table.POLLS)));
    }
}
