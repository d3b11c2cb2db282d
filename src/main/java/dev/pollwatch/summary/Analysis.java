package dev.pollwatch.summary;

import dev.pollwatch.config.Detail;
import dev.pollwatch.segment.ProcessId;
import dev.pollwatch.segment.SegmentReport;
import dev.pollwatch.stats.Measure;
import dev.pollwatch.stats.Stats;
import dev.pollwatch.stats.Subject;
import dev.pollwatch.stats.Window;
import dev.pollwatch.table.Rows;
import dev.pollwatch.timeline.ProcessView;
import dev.pollwatch.trace.TraceFacts;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Everything that {@code analyze} says about one process. */
public final class Analysis {
    private static final int LEAST_PROBLEMS = 500;

    public final ProcessId process;
    public final Criteria criteria;
    public final Problems problems;
    public final Totals totals = new Totals();
    public final WorkerSummary workers;
    public final PollSummary polls;
    public final LastWakes lastWakes;
    public final SampleSummary samples = new SampleSummary();

    /** The readings of all runtimes together. */
    public final Stats queue = new Stats();

    final Map<String, Stats> runtimes = new TreeMap<>();
    final Map<String, String> metadata = new TreeMap<>();
    final Map<String, Long> otherEvents = new TreeMap<>();
    private long firstNs = Long.MAX_VALUE;
    private long lastNs = Long.MIN_VALUE;
    private @Nullable Long startWallNs;

    Analysis(ProcessId process, Criteria criteria) {
        this.process = process;
        this.criteria = criteria;
        problems = new Problems(Math.max(LEAST_PROBLEMS, criteria.limit()));
        workers = new WorkerSummary(criteria);
        polls = new PollSummary(criteria);
        lastWakes = new LastWakes(criteria);
    }

    public Verdict verdict() {
        return Verdict.of(problems, totals);
    }

    /** The wall time of the first event, if there is one. */
    public @Nullable Long startWallNs() {
        return startWallNs;
    }

    /** From the first event to the last. */
    public long durationNs() {
        return startWallNs == null ? 0 : lastNs - firstNs;
    }

    /** By name, which may be {@link ProcessView#UNNAMED}. */
    public Map<String, Stats> runtimes() {
        return Collections.unmodifiableMap(runtimes);
    }

    /** Of all segments, with later values winning. */
    public Map<String, String> metadata() {
        return Collections.unmodifiableMap(metadata);
    }

    /** The counts of the events that no table is built from, the application's own among them. */
    public Map<String, Long> otherEvents() {
        return Collections.unmodifiableMap(otherEvents);
    }

    /** The mean depth of a global queue, or null without a reading. */
    public static @Nullable Double meanDepth(Stats queue) {
        Long sum = queue.value(Measure.GLOBAL_QUEUE_SUM);
        return sum == null ? null : (double) sum / queue.get(Measure.GLOBAL_QUEUE_READINGS);
    }

    void add(SegmentReport report) {
        totals.add(Rows.segment(report, Detail.ALL));
        SegmentReport.Content content = report.content();
        if (content != null) {
            metadata.putAll(content.metadata());
        }
        if (content != null && content.firstNs() != TraceFacts.NO_TIME) {
            startWallNs = content.firstNs() < firstNs ? report.startWallNs() : startWallNs;
            firstNs = Math.min(firstNs, content.firstNs());
            lastNs = Math.max(lastNs, content.lastNs());
        }
    }

    void add(Window window) {
        Rows.window(process, window, totals::add);
        window.subjects()
                .forEach(
                        (subject, stats) -> {
                            if (subject.type() == Subject.Type.WORKER) {
                                workers.add(subject, stats);
                            } else if (subject.type() == Subject.Type.RUNTIME) {
                                queue.merge(stats);
                                runtimes.computeIfAbsent(
                                                Objects.toString(
                                                        subject.name(), ProcessView.UNNAMED),
                                                unseen -> new Stats())
                                        .merge(stats);
                            }
                        });
    }
}
