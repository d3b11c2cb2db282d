package dev.pollwatch.job.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Rows;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.SmallFleet;
import dev.pollwatch.support.ToyHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.metrics.testutils.MetricListener;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FleetMetricsTest {
    private final MetricListener listener = new MetricListener();
    private final AtomicLong nowMs = new AtomicLong();
    private final Rotations rotations = new Rotations();
    private final FleetMetrics metrics =
            new FleetMetrics(listener.getMetricGroup(), rotations, nowMs::get);

    private static List<Row> stuck;
    private static Row ended;

    @BeforeAll
    static void readAStuckHost(@TempDir Path folder) throws IOException {
        List<String> keys =
                SmallFleet.keys().stream().filter(key -> key.contains("web-4")).toList();
        List<Row> findings =
                LocalRun.of(SmallFleet.copy(keys, folder)).findings.stream()
                        .map(Rows::finding)
                        .toList();
        stuck = findings.stream().filter(row -> row.text("kind").equals("stuck_worker")).toList();
        ended =
                findings.stream()
                        .filter(row -> row.text("kind").equals("long_poll"))
                        .max(Comparator.comparingLong(row -> row.number("worst")))
                        .orElseThrow();
    }

    @Test
    void aWorkerCountsOnceWhileItIsStuckAndNotAfterItsPollEnds() {
        assertThat(stuck).hasSizeGreaterThan(1);
        assertThat(stuck.stream().map(FindingLines::identity).distinct()).hasSize(1);
        stuck.forEach(metrics::finding);
        assertThat(stuckWorkers("shop")).isOne();
        metrics.finding(ended);
        assertThat(stuckWorkers("shop")).isZero();
    }

    @Test
    void aWorkerWhoseHostFallsSilentStopsCounting() {
        metrics.finding(stuck.get(0));
        nowMs.addAndGet(Rotations.LEAST_ACTIVE.toMillis());
        assertThat(stuckWorkers("shop")).isOne();
        nowMs.incrementAndGet();
        assertThat(stuckWorkers("shop")).isZero();
    }

    @Test
    void aProcessThatRotatesEveryFiveMinutesStaysActiveBetweenItsSegments() {
        Row finding = stuck.get(0);
        metrics.finding(finding);
        rotations.learn(
                new Row(Table.SEGMENTS, finding.partition())
                        .set("host", finding.get("host"))
                        .set("boot_id", finding.get("boot_id"))
                        .set("start_ns", 0L)
                        .set("end_ns", Duration.ofMinutes(5).toNanos()));
        nowMs.addAndGet(450_000);
        assertThat(stuckWorkers("shop")).isOne();
        nowMs.incrementAndGet();
        assertThat(stuckWorkers("shop")).isZero();
    }

    @Test
    void servicesPastTheLimitShareOneLabel(@TempDir Path folder) throws IOException {
        for (int service = 0; service < 105; service++) {
            ToyHost host =
                    new ToyHost(
                            "service-" + service,
                            "a",
                            "boot-1",
                            1_780_000_000_000L,
                            Duration.ofMinutes(1));
            Files.write(host.write(folder, 0, host.bootMs()), host.stuckSegment(0));
        }
        LocalRun.of(folder).findings.stream().map(Rows::finding).forEach(metrics::finding);
        assertThat(stuckWorkers("other")).isEqualTo(5);
    }

    private int stuckWorkers(String service) {
        return listener.<Integer>getGauge("service", service, "stuckWorkers")
                .orElseThrow()
                .getValue();
    }
}
