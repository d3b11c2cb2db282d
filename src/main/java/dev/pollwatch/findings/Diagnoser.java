package dev.pollwatch.findings;

import dev.pollwatch.config.Rules;
import dev.pollwatch.segment.Anomalies;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.segment.SegmentReport;
import dev.pollwatch.stats.ClosedWindows;
import dev.pollwatch.stats.Measure;
import dev.pollwatch.stats.NotableRows;
import dev.pollwatch.stats.PartialStats;
import dev.pollwatch.stats.Progress;
import dev.pollwatch.stats.Stats;
import dev.pollwatch.stats.Subject;
import dev.pollwatch.stats.Window;
import dev.pollwatch.stats.Windows;
import dev.pollwatch.timeline.PollRows;
import dev.pollwatch.timeline.ProcessView;
import dev.pollwatch.timeline.Round;
import dev.pollwatch.timeline.SampleRows;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Closes one process's windows and raises its findings. It goes by the process's own frontier
 * alone, so an alert never waits for another host.
 */
public final class Diagnoser {
    private static final int VERSION = 1;

    /** How long after a poll or a window has ended the waits that it caused may still end. */
    private static final long GRACE_NS = 2_000_000_000L;

    private final Rules rules;
    private final Windows windows = new Windows();
    private final LongPolls longPolls = new LongPolls();
    private final LeakDetector leaks = new LeakDetector();
    private final Coverage coverage = new Coverage();
    private final RecentSegments segments = new RecentSegments();
    private Anomalies anomalies = new Anomalies();
    private @Nullable SegmentReport arriving;
    private @Nullable NotableRows notable;

    /** Where results go. */
    public interface Output {
        void finding(Finding finding);

        void windows(ClosedWindows windows);

        /** Its anomalies include all that was counted since the process's last segment. */
        void segment(SegmentReport report);

        /** Counts that no segment is left to carry. */
        void anomalies(Anomalies anomalies);

        void polls(PollRows polls);

        void samples(SampleRows samples);
    }

    public Diagnoser(Rules rules) {
        this.rules = rules;
    }

    /** Takes what was gathered since the last round that reported. */
    public void accept(Progress progress, PartialStats stats, Output out) {
        DetectorContext context =
                new DetectorContext(rules, progress.view(), coverage, segments, out::finding);
        absorb(stats, context);

        Round round = progress.round();
        boolean flush = round.ending().atLeast(Ending.FLUSH);
        if (flush || round.untilNs() != Long.MIN_VALUE) {
            long settledNs = flush ? Long.MAX_VALUE : round.untilNs() - GRACE_NS;
            long closedWallNs = flush ? Long.MAX_VALUE : settledNs + round.offsetNs();
            longPolls.judge(progress, settledNs, closedWallNs, context);
            closeWindows(round.timeline(), closedWallNs, flush, context, out);
            releaseNotable(closedWallNs, flush, progress.view(), out);
        }
        if (round.closesSplit()) {
            closeSplit(round.ending(), context, out);
        }
    }

    private void absorb(PartialStats stats, DetectorContext context) {
        stats.segments.forEach(
                (split, report) -> {
                    segments.add(split, report);
                    arriving = report;
                });
        stats.windows.all().forEach(coverage::learn);
        stats.windows.all().forEach(windows::absorb);
        anomalies.addAll(stats.anomalies);
        if (stats.notable != null) {
            notable = notable == null ? new NotableRows(context.view()) : notable;
            notable.add(stats.notable.polls, stats.notable.samples);
        }
        longPolls.update(stats.polls, stats.waits, stats.stalls, context);
    }

    private void closeWindows(
            long timeline, long closedWallNs, boolean flush, DetectorContext context, Output out) {
        List<Window> closed = new ArrayList<>();
        for (Window gathered : windows.takeEndingBy(closedWallNs)) {
            Window window = withRuntimes(gathered, context.view());
            WindowDetectors.judge(window, context);
            leaks.judge(window, context);
            closed.add(window);
        }
        if (flush || !closed.isEmpty()) {
            out.windows(new ClosedWindows(timeline, context.view().process(), closed, flush));
        }
    }

    /** Names each worker's runtime, and gives every known worker and runtime the time observed. */
    private static Window withRuntimes(Window gathered, ProcessView view) {
        Window window = new Window(gathered.startNs(), gathered.lengthNs());
        Stats process = gathered.subjects().get(Subject.PROCESS);
        gathered.subjects()
                .forEach(
                        (subject, stats) ->
                                window.subjects()
                                        .put(
                                                subject.type() == Subject.Type.WORKER
                                                        ? workerIn(view, subject.worker())
                                                        : subject,
                                                stats));
        if (process != null) {
            long observedNs = process.get(Measure.OBSERVED_NS);
            Map<String, Long> workersByRuntime = new TreeMap<>();
            view.runtimes()
                    .forEach(
                            (worker, runtime) -> {
                                window.stats(workerIn(view, worker))
                                        .add(Measure.OBSERVED_NS, observedNs);
                                workersByRuntime.merge(runtime, 1L, Long::sum);
                            });
            workersByRuntime.forEach(
                    (runtime, workers) ->
                            window.stats(Subject.runtime(runtime)).raise(Measure.WORKERS, workers));
            window.forEach(
                    Subject.Type.RUNTIME,
                    (runtime, stats) -> stats.add(Measure.OBSERVED_NS, observedNs));
        }
        return window;
    }

    private static Subject workerIn(ProcessView view, int worker) {
        return Subject.worker(worker, ProcessView.nameOrNull(view.runtimeOf(worker)));
    }

    private void releaseNotable(long closedWallNs, boolean flush, ProcessView view, Output out) {
        NotableRows held = notable;
        if (held == null) {
            return;
        }
        held.polls.view = view;
        held.trim(rules);
        Map<Long, Boolean> closed = new HashMap<>();
        IntPredicate due =
                row ->
                        flush
                                || closed.computeIfAbsent(
                                        rules.windowOf(held.polls.startWallNs(row)),
                                        startNs ->
                                                startNs + rules.windowNs() <= closedWallNs
                                                        && !longPolls.hasOpenPollIn(
                                                                startNs, rules));
        NotableRows released = held.select(due);
        if (released.polls.size() > 0) {
            out.polls(released.polls);
            out.samples(released.samples);
            notable = released.polls.size() == held.polls.size() ? null : held.select(due.negate());
        }
    }

    private void closeSplit(Ending ending, DetectorContext context, Output out) {
        if (arriving != null) {
            arriving.anomalies().addAll(anomalies);
            IncompleteData.judge(arriving, ending, context);
            out.segment(arriving);
            arriving = null;
            anomalies = new Anomalies();
        } else if (ending == Ending.END) {
            out.anomalies(anomalies);
        }
        if (ending.atLeast(Ending.BREAK)) {
            coverage.breakOff();
        }
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    windows.write(fields);
                    longPolls.write(fields);
                    leaks.write(fields);
                    coverage.write(fields);
                    segments.write(fields);
                    anomalies.write(fields);
                    fields.optional(notable, NotableRows::write);
                });
    }

    public void restore(WireReader in) {
        in.restorePart(
                Diagnoser.class,
                VERSION,
                version -> {
                    windows.restore(in);
                    longPolls.restore(in);
                    leaks.restore(in);
                    coverage.restore(in);
                    segments.restore(in);
                    anomalies = Anomalies.read(in);

                    notable = in.optional(NotableRows::read);
                });
    }
}
