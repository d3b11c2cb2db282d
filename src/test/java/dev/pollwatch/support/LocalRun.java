package dev.pollwatch.support;

import dev.pollwatch.base.config.HoldLimits;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.ingest.discovery.Discovery;
import dev.pollwatch.ingest.discovery.DiscoverySettings;
import dev.pollwatch.ingest.ledger.Ledger;
import dev.pollwatch.ingest.load.SplitLoader;
import dev.pollwatch.ingest.segment.Anomalies;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.ingest.segment.SegmentSplit;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.job.stages.LocalPipeline;
import dev.pollwatch.rebuild.polls.PollFlags;
import dev.pollwatch.rebuild.polls.PollRows;
import dev.pollwatch.rebuild.polls.SampleRows;
import dev.pollwatch.rebuild.requests.Span;
import dev.pollwatch.rebuild.requests.SpanRows;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Rows;
import dev.pollwatch.summary.ClosedWindows;
import dev.pollwatch.trace.FallbackTelemetry;
import dev.pollwatch.trace.Samples;
import dev.pollwatch.trace.StackTag;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.configuration.Configuration;

/** Runs discovery, the decoder and every stage over some inputs, without Flink, and keeps the results. */
public class LocalRun extends LocalPipeline {
    public static final HoldLimits DEFAULT_LIMITS = JobSettings.holdLimits(new Configuration());

    public final List<Poll> polls = new ArrayList<>();
    public final List<Sample> samples = new ArrayList<>();
    public final List<Finding> findings = new ArrayList<>();
    public final List<SegmentFate> segments = new ArrayList<>();
    public final List<Row> windows = new ArrayList<>();
    public final List<Span> spans = new ArrayList<>();

    private final Settings rules;

    /** A row of {@code polls}, in monotonic time. */
    public record Poll(
            ProcessId process,
            long startNs,
            long endNs,
            int worker,
            long task,
            String location,
            Long delayNs,
            String delayKind,
            Long waker,
            Boolean instrumented,
            int cpuSamples,
            int schedSamples,
            String closedBy,
            boolean endProven,
            boolean delayProven,
            long offsetNs) {}

    /** A row of {@code samples}, in monotonic time. */
    public record Sample(
            ProcessId process,
            long timeNs,
            boolean onCpu,
            int thread,
            Integer worker,
            Long task,
            Long pollStartNs,
            Long pollDurationNs,
            StackTag stack,
            String route) {}

    public LocalRun(Settings rules, HoldLimits limits) {
        super(rules, limits);
        this.rules = rules;
    }

    public static LocalRun of(Path... inputs) throws IOException {
        return new LocalRun(Settings.DEFAULT, DEFAULT_LIMITS).read(inputs);
    }

    public LocalRun read(Path... inputs) throws IOException {
        DiscoverySettings settings =
                DiscoverySettings.once(Arrays.stream(inputs).map(Path::toString).toList(), Scope.ALL, 1 << 30);
        Discovery discovery = new Discovery(settings, Ledger.Source.EMPTY);
        return run(discovery.apply(discovery.list(System.currentTimeMillis(), 0)));
    }

    public LocalRun run(List<SegmentSplit> splits) throws IOException {
        try (SplitLoader loader = new SplitLoader(1 << 30, FallbackTelemetry.off(), rules.attributes())) {
            for (SegmentSplit split : splits) {
                loader.load(split).emit(this::accept);
            }
        }
        polls.sort(Comparator.comparingLong(Poll::startNs)
                .thenComparingInt(Poll::worker)
                .thenComparing(Poll::toString));
        samples.sort(Comparator.comparingLong(Sample::timeNs).thenComparing(Sample::toString));
        return this;
    }

    @Override
    public void polls(PollRows rows) {
        for (int row = 0; row < rows.size(); row++) {
            int flags = rows.flags[row];
            Boolean instrumented = PollFlags.has(flags, PollFlags.UNINSTRUMENTED)
                    ? Boolean.FALSE
                    : PollFlags.has(flags, PollFlags.INSTRUMENTED) ? Boolean.TRUE : null;
            polls.add(new Poll(
                    rows.view.process(),
                    rows.starts[row],
                    rows.ends[row],
                    rows.workers[row],
                    rows.tasks[row],
                    rows.view.location(rows.origins[row]),
                    PollFlags.hasDelay(flags) ? rows.delayNs(row) : null,
                    PollFlags.delayKind(flags),
                    PollFlags.has(flags, PollFlags.HAS_WAKER) ? rows.wakers[row] : null,
                    instrumented,
                    rows.cpuSamples[row],
                    rows.schedSamples[row],
                    PollFlags.closedByText(flags),
                    PollFlags.has(flags, PollFlags.END_PROVEN),
                    PollFlags.has(flags, PollFlags.DELAY_PROVEN),
                    rows.offsets[row]));
        }
    }

    @Override
    public void samples(SampleRows rows) {
        Samples taken = rows.samples();
        for (int row = 0; row < rows.size(); row++) {
            samples.add(new Sample(
                    rows.view.process(),
                    taken.time(row),
                    taken.onCpu(row),
                    taken.thread(row),
                    taken.worker(row) == Samples.NO_WORKER ? null : taken.worker(row),
                    rows.inPoll(row) ? rows.task(row) : null,
                    rows.inPoll(row) ? rows.pollStartNs(row) : null,
                    rows.pollDurationNs(row) == SampleRows.NONE ? null : rows.pollDurationNs(row),
                    taken.stack(row),
                    rows.route(row)));
        }
    }

    @Override
    public void spans(SpanRows rows) {
        rows.spans().forEach(span -> spans.add(span.copy()));
    }

    @Override
    public void finding(Finding finding) {
        findings.add(finding);
    }

    @Override
    public void windows(ClosedWindows closed) {
        closed.windows().forEach(window -> Rows.window(closed.process(), window, windows::add));
    }

    @Override
    public void segment(SegmentFate report) {
        segments.add(report);
    }

    @Override
    public void anomalies(Anomalies anomalies) {}
}
