package dev.pollwatch.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.pollwatch.diagnose.Scene;
import dev.pollwatch.diagnose.Service;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.output.WriterLock;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.Await;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.TestCluster;
import dev.pollwatch.support.ToyHost;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class WatchTest {
    private static TestCluster cluster;

    private final MockBucket bucket = MockBucket.create();
    private final long nowMs = System.currentTimeMillis();
    private final ToyHost host = ToyHost.of("a", nowMs - 120_000);

    @TempDir
    Path out;

    @BeforeAll
    static void start() throws Exception {
        cluster = new TestCluster();
    }

    @AfterAll
    static void stop() throws Exception {
        cluster.close();
    }

    @Test
    void theOnlyHostsLastWindowsAreWrittenAfterItFallsSilent() throws Exception {
        host.upload(bucket, 0, nowMs);
        host.upload(bucket, 1, nowMs);
        try (TestCluster.Job job = cluster.watch(
                bucket.uri(),
                out,
                "parallelism.default=4",
                "pollwatch.lateness=1h",
                "pollwatch.watch.flush-after=1s")) {
            job.commitUntil(
                    "the last spawn is in a window", () -> windowSum("spawns") == 2 * ToyHost.POLLS_PER_SEGMENT);
        }
        assertThat(windowSum("polls"))
                .isEqualTo(OutputDigest.count(out, Table.POLLS))
                .isEqualTo(2 * ToyHost.POLLS_PER_SEGMENT);
    }

    @Test
    void windowsFireOnTheWatermarkDespiteIdleReadersAndWrongClocks(@TempDir Path folder) throws Exception {
        long yearMs = Duration.ofDays(365).toMillis();
        for (ToyHost each : List.of(host, ToyHost.of("behind", nowMs - yearMs), ToyHost.of("ahead", nowMs + yearMs))) {
            each.write(folder, 0, nowMs - 5000);
        }
        try (TestCluster.Job job = cluster.watch(folder, out, "parallelism.default=4", "pollwatch.lateness=1s")) {
            job.commitUntil(
                    "the windows that have ended are written",
                    () -> windowSum("polls") >= 2 * ToyHost.POLLS_PER_SEGMENT);
        }
        assertThat(OutputDigest.query(out, "SELECT DISTINCT host FROM spawn_windows"))
                .containsExactlyInAnyOrder("a", "behind");
    }

    @Test
    void passingErrorsAreRetriedAndCountedAndAVanishedObjectIsRecorded() throws Exception {
        for (int index = 0; index < 3; index++) {
            host.upload(bucket, index, nowMs);
        }
        AtomicInteger listings = new AtomicInteger();
        AtomicInteger reads = new AtomicInteger();
        bucket.onList = key -> {
            if (listings.incrementAndGet() <= 2) {
                throw new IOException("503 Slow Down");
            }
        };
        bucket.onOpen = key -> {
            if (MockBucket.isLoading() && reads.incrementAndGet() <= 3) {
                bucket.remove(host.key(1));
                throw new IOException("connection reset");
            }
        };
        try (TestCluster.Job job = cluster.watch(bucket.uri(), out, "pollwatch.watch.flush-after=1s")) {
            job.commitUntil("every segment has its row", () -> OutputDigest.count(out, Table.SEGMENTS) == 3);
            assertThat(job.metric("numListingErrors")).isEqualTo(2);
            assertThat(job.metric("numReadErrors")).isEqualTo(3);
            assertThat(job.metric("numRestarts")).isZero();
        }
        assertThat(OutputDigest.query(
                        out, "SELECT concat_ws(': ', status, problem) FROM segments ORDER BY segment_index"))
                .containsExactly("ok", "missing: it vanished after it was listed", "ok");
    }

    @Test
    void aLastingListingErrorFailsTheJobWithItsCause() throws Exception {
        bucket.onList = key -> {
            throw new IOException("no route to host");
        };
        assertThatThrownBy(cluster.watch(
                        bucket.uri(),
                        out,
                        "pollwatch.retry-timeout=300ms",
                        "restart-strategy.fixed-delay.attempts=1000000")::finish)
                .hasStackTraceContaining(
                        "listing the input has failed for 300 ms: " + bucket.uri() + ": no route to host");
    }

    @Test
    void aLastingReadErrorFailsTheJobAndIsNeverTakenForDamage() throws Exception {
        host.upload(bucket, 0, nowMs);
        bucket.onOpen = key -> {
            if (MockBucket.isLoading()) {
                throw new IOException("connection reset");
            }
        };
        assertThatThrownBy(cluster.watch(
                        bucket.uri(),
                        out,
                        "pollwatch.retry-timeout=300ms",
                        "restart-strategy.fixed-delay.attempts=1000000")::finish)
                .hasStackTraceContaining(host.key(0) + " has failed for 300 ms: connection reset");
        assertThat(OutputDigest.count(out, Table.SEGMENTS)).isZero();
    }

    @Test
    void aWatchThatIsResumedWithAllDetailKeepsTheNotableRowsThatItHeld() throws Exception {
        bucket.put(host.key(0), eightLongPolls(0), nowMs);
        String checkpoint;
        try (TestCluster.Job job =
                cluster.watch(bucket.uri(), out, "pollwatch.detail=notable", "pollwatch.window=1h")) {
            job.commitUntil("it is read", () -> OutputDigest.count(out, Table.SEGMENTS) == 1);
            checkpoint = job.checkpoint();
        }
        assertThat(OutputDigest.count(out, Table.POLLS)).isZero();
        bucket.put(host.key(1), eightLongPolls(1), nowMs);
        try (TestCluster.Job job = cluster.watch(
                bucket.uri(),
                out,
                "pollwatch.window=1h",
                "pollwatch.watch.flush-after=1s",
                "execution.state-recovery.path=" + checkpoint)) {
            job.commitUntilEqual(16L, () -> OutputDigest.count(out, Table.POLLS));
        }
    }

    @Test
    void nothingOvertakesAStalledReadAndOtherReadersGoOn() throws Exception {
        ToyHost other = ToyHost.of("b", host.bootMs());
        for (int index = 0; index < 3; index++) {
            host.upload(bucket, index, nowMs);
            other.upload(bucket, index, nowMs);
        }
        Semaphore stall = new Semaphore(0);
        AtomicInteger loads = new AtomicInteger();
        bucket.onOpen = key -> {
            if (MockBucket.isLoading() && key.contains("instance=a") && loads.incrementAndGet() == 1) {
                stall.acquireUninterruptibly();
            }
        };
        try (TestCluster.Job job = cluster.watch(bucket.uri(), out)) {
            try {
                job.commitUntilEqual(3L, () -> OutputDigest.count(out, Table.SEGMENTS));
                assertThat(loads).hasValue(1);
            } finally {
                stall.release();
            }
            job.commitUntilEqual(6L, () -> OutputDigest.count(out, Table.SEGMENTS));
        }
    }

    @Test
    void flinksMetricsPerSplitDoNotGrowWithTheSegments() throws Exception {
        for (int index = 0; index < 10; index++) {
            host.upload(bucket, index, nowMs);
        }
        try (TestCluster.Job job = cluster.watch(bucket.uri(), out, "parallelism.default=1")) {
            Await.until("they are read", () -> job.metric("numSegments") == 10);
            assertThat(job.series("currentWatermark")).isOne();
        }
    }

    @Test
    void aWatchAddsToAFinishedBackfill() throws Exception {
        host.upload(bucket, 0, nowMs);
        cluster.backfill(bucket.uri(), out).finish();
        WriterLock.acquire(new OutputFolder(out.toString()), Duration.ofMinutes(1))
                .close();
        host.upload(bucket, 1, nowMs);
        try (TestCluster.Job job = cluster.watch(bucket.uri(), out, "pollwatch.watch.flush-after=1s")) {
            job.commitUntil(
                    "the last spawn is in a window", () -> windowSum("spawns") >= 2 * ToyHost.POLLS_PER_SEGMENT);
        }
        assertThat(OutputDigest.query(out, "SELECT segment_index || status FROM segments"))
                .containsExactlyInAnyOrder("0ok", "1ok");
        assertThat(OutputDigest.count(out, Table.POLLS)).isEqualTo(2 * ToyHost.POLLS_PER_SEGMENT);
    }

    @Test
    void checkpointsAreOnByDefaultAndCannotBeSwitchedOff() {
        Configuration given = Configuration.fromMap(Map.of("pollwatch.input", "in", "pollwatch.output", "out"));
        JobSettings settings = JobSettings.of(given, true, false);
        assertThat(PollwatchJob.flinkSettings(given, settings).get(CheckpointingOptions.CHECKPOINTING_INTERVAL))
                .hasMinutes(1);
        given.set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ZERO);
        assertThatThrownBy(() -> PollwatchJob.flinkSettings(given, settings))
                .hasMessageContaining("files are committed at checkpoints");
    }

    @Test
    void anAlertWaitsForItsReceiverThroughARestartAndOldFindingsAlertNobody() throws Exception {
        List<String> bodies = new CopyOnWriteArrayList<>();
        AtomicInteger status = new AtomicInteger(503);
        HttpServer receiver = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        receiver.createContext("/api/v2/alerts", request -> {
            int answer = status.get();
            if (answer == 200) {
                bodies.add(new String(request.getRequestBody().readAllBytes(), StandardCharsets.UTF_8));
            }
            request.sendResponseHeaders(answer, -1);
            request.close();
        });
        receiver.start();
        for (ToyHost each : List.of(ToyHost.of("old", nowMs - 20 * 60_000), host)) {
            bucket.put(each.key(0), each.stuckSegment(0), each.bootMs() + 60_000);
        }
        try (TestCluster.Job job = cluster.watch(
                bucket.uri(),
                out,
                "pollwatch.from=-1h",
                "pollwatch.alerts.alertmanager-url=http://127.0.0.1:"
                        + receiver.getAddress().getPort())) {
            job.commitUntil(
                    "both findings are stored",
                    () -> OutputDigest.count(out, Table.FINDINGS) > 0
                            && OutputDigest.query(out, "SELECT DISTINCT host FROM findings WHERE kind = 'stuck_worker'")
                                            .size()
                                    == 2);
            Await.until("posting has failed", () -> job.metric("numAlertErrors") > 0);
            assertThat(job.metric("stuckWorkers")).isOne();
            job.checkpoint();
            job.killJobManager();
            job.checkpoint();
            status.set(200);
            Await.until("the alert is delivered", () -> !bodies.isEmpty());
        } finally {
            receiver.stop(0);
        }
        assertThat(String.join("", bodies))
                .contains("\"host\":\"a\"", "PollwatchStuckWorker")
                .doesNotContain("\"host\":\"old\"");
    }

    private static byte[] eightLongPolls(int index) {
        long secondNs = 1_000_000_000L;
        long openedNs = (1 + 60 * index) * secondNs;
        TraceWriter trace = TraceWriter.opened(openedNs, "boot_id", "boot-1");
        for (int poll = 1; poll <= 8; poll++) {
            long startNs = openedNs + poll * secondNs;
            trace.poll(startNs, startNs + secondNs / 20, 0, 7, "src/main.rs:1:1");
        }
        return trace.seal(openedNs + 60 * secondNs - 1, true).bytes();
    }

    @Test
    void tasksThatNeverRunAreRaisedWhileTheProcessStillUploads(@TempDir Path folder) throws Exception {
        Service service = new Service(2, 30_000).traffic(0, 5000, 10).spawn(6000, 99, Scene.HERE);
        Scene.boot(folder, service.segments());
        try (TestCluster.Job job = cluster.watch(folder.toString(), out, "pollwatch.watch.flush-after=1h")) {
            job.commitUntil("it has been raised again", () -> OutputDigest.count(out, Table.FINDINGS) >= 2);
        }
        assertThat(OutputDigest.query(out, "SELECT DISTINCT kind || ' ' || severity FROM findings"))
                .containsExactly("tasks_never_ran critical");
    }

    private long windowSum(String column) throws IOException {
        return OutputDigest.count(out, Table.SPAWN_WINDOWS) == 0
                ? 0
                : Long.parseLong(OutputDigest.query(out, "SELECT sum(" + column + ") FROM spawn_windows")
                        .get(0));
    }
}
