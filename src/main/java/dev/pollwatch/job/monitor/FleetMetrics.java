package dev.pollwatch.job.monitor;

import dev.pollwatch.assess.Findings;
import dev.pollwatch.findings.Kind;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.table.Row;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;

/** Flink metrics about the fleet. No label holds a host or a location, and services are capped. */
final class FleetMetrics {
    /** A lasting problem is found again with each segment, about once a minute. */
    static final Duration ACTIVE_FOR = Duration.ofSeconds(150);

    private static final int MOST_SERVICES = 100;
    private static final String OTHER_SERVICES = "other";

    private final MetricGroup root;
    private final LongSupplier clockMs;
    private final Counter events;
    private final Map<String, Counter> segmentsByStatus = new HashMap<>();
    private final Map<String, Active> stuckByService = new HashMap<>();
    private final Map<List<String>, Series> findings = new HashMap<>();
    private volatile long segmentLagMs;
    private boolean hasLag;

    private record Series(Counter count, Active active) {}

    /** Problems that were seen lately. Gauges are read from another thread. */
    private final class Active implements Gauge<Integer> {
        final Map<String, Long> seenMs = new LinkedHashMap<>();

        synchronized void see(String problem) {
            seenMs.remove(problem);
            seenMs.put(problem, clockMs.getAsLong());
            expire();
        }

        synchronized void resolve(String problem) {
            seenMs.remove(problem);
        }

        @Override
        public synchronized Integer getValue() {
            expire();
            return seenMs.size();
        }

        private void expire() {
            long oldestMs = clockMs.getAsLong() - ACTIVE_FOR.toMillis();
            for (Iterator<Long> eldestFirst = seenMs.values().iterator();
                    eldestFirst.hasNext() && eldestFirst.next() < oldestMs; ) {
                eldestFirst.remove();
            }
        }
    }

    FleetMetrics(MetricGroup root, LongSupplier clockMs) {
        this.root = root;
        this.clockMs = clockMs;
        this.events = root.counter("numEvents");
        for (SegmentStatus status : SegmentStatus.values()) {
            segmentsByStatus.put(
                    status.toString(),
                    root.addGroup("status", status.toString()).counter("numSegments"));
        }
    }

    void segment(Row segment) {
        Objects.requireNonNull(segmentsByStatus.get(segment.text("status"))).inc();
        events.inc(segment.number("events"));
        label(segment.partition().service());
        if (segment.get("end_ns") != null) {
            segmentLagMs = Math.max(0, clockMs.getAsLong() - segment.number("end_ns") / 1_000_000);
            if (!hasLag) {
                hasLag = true;
                root.gauge("segmentLagMillis", () -> segmentLagMs);
            }
        }
    }

    void finding(Row finding) {
        String service = label(finding.partition().service());
        String kind = finding.text("kind");
        Series series =
                findings.computeIfAbsent(
                        List.of(service, kind, finding.text("severity")),
                        labels -> {
                            MetricGroup group =
                                    root.addGroup("service", service)
                                            .addGroup("kind", kind)
                                            .addGroup("severity", labels.get(2));
                            return new Series(
                                    group.counter("numFindings"),
                                    group.gauge("activeFindings", new Active()));
                        });
        series.count.inc();
        series.active.see(FindingLines.identity(finding));

        Active stuck = Objects.requireNonNull(stuckByService.get(service));
        String poll =
                Findings.host(finding)
                        + "/"
                        + finding.text("boot_id")
                        + "/"
                        + finding.get("worker_id")
                        + "/"
                        + finding.get("example_start_ns");
        if (kind.equals(Kind.STUCK_WORKER.toString())) {
            stuck.see(poll);
        } else if (kind.equals(Kind.LONG_POLL.toString())) {
            // A stuck poll becomes a long one when it ends.
            stuck.resolve(poll);
        }
    }

    private String label(String service) {
        String label =
                stuckByService.containsKey(service) || stuckByService.size() < MOST_SERVICES
                        ? service
                        : OTHER_SERVICES;
        stuckByService.computeIfAbsent(
                label,
                first -> root.addGroup("service", label).gauge("stuckWorkers", new Active()));
        return label;
    }
}
