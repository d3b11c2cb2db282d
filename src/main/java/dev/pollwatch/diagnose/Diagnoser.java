package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.evidence.WorkerRoster;
import dev.pollwatch.ingest.segment.Anomalies;
import dev.pollwatch.ingest.segment.Ending;
import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.rebuild.pass.NotableRows;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.rebuild.pass.Progress;
import dev.pollwatch.rebuild.pass.Routes;
import dev.pollwatch.rebuild.polls.PollRows;
import dev.pollwatch.rebuild.polls.ProcessView;
import dev.pollwatch.rebuild.polls.Round;
import dev.pollwatch.rebuild.polls.RoundEvents;
import dev.pollwatch.rebuild.polls.RowBuilder;
import dev.pollwatch.rebuild.polls.SampleRows;
import dev.pollwatch.summary.ClosedWindows;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Stats;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Window;
import dev.pollwatch.summary.Windows;
import dev.pollwatch.trace.stack.OwnCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Closes one process's windows and raises its findings. It goes by the process's own frontier
 * alone, so an alert never waits for another host.
 */
public final class Diagnoser {
    private static final int VERSION = 2;

    private final Settings settings;
    private final Windows windows = new Windows();
    private final LongPolls longPolls = new LongPolls();
    private final LeakDetector leaks = new LeakDetector();
    private final MemoryGrowth memory = new MemoryGrowth();
    private final Detectors detectors = new Detectors();
    private final WorkerRoster roster = new WorkerRoster();
    private final Abilities coverage = new Abilities();
    private final RecentSegments segments = new RecentSegments();
    private Anomalies anomalies = new Anomalies();
    private @Nullable SegmentFate arriving;
    private @Nullable NotableRows notable;

    /** Where results go. */
    public interface Output {
        void finding(Finding finding);

        void windows(ClosedWindows windows);

        /** Its anomalies include all that was counted since the process's last segment. */
        void segment(SegmentFate fate);

        /** Counts that no segment is left to carry. */
        void anomalies(Anomalies anomalies);

        void polls(PollRows polls);

        void samples(SampleRows samples);
    }

    public Diagnoser(Settings settings) {
        this.settings = settings;
    }

    /** Sees every round, whether it reports or not. */
    public void follow(RoundEvents events, RowBuilder rows, Routes routes) {
        detectors.follow(
                events, rows, routes, settings.thresholds(events.view().process().service()));
    }

    /** Takes what was gathered since the last round that reported. */
    public void accept(Progress progress, Pass stats, Output out) {
        DetectorContext context =
                new DetectorContext(
                        settings,
                        progress,
                        coverage,
                        segments,
                        detectors.machine,
                        ownCode(progress.view(), stats),
                        out::finding);
        absorb(stats, context);
        if (context.hasBegun()) {
            longPolls.judge(context);
            closeWindows(context, out);
            releaseNotable(context, out);
            longPolls.advance(context);
            memory.advance(context);
        }
        Round round = progress.round();
        detectors.machine.advance(round);
        if (round.closesSplit()) {
            closeSplit(round.ending(), context, out);
        }
    }

    private OwnCode ownCode(ProcessView view, Pass stats) {
        String service = view.process().service();
        List<String> named = settings.thresholds(service).ownCrates();
        return named.isEmpty()
                ? OwnCode.likely(
                        Stream.of(
                                        Set.of(service),
                                        stats.spanCrates,
                                        stats.mainCrates,
                                        coverage.mainCrates())
                                .flatMap(Set::stream)
                                .toList())
                : OwnCode.exactly(named);
    }

    private void absorb(Pass stats, DetectorContext context) {
        stats.segments.forEach(
                (split, fate) -> {
                    segments.add(split, fate);
                    arriving = fate;
                });
        coverage.learn(stats, context.view());
        roster.update(stats.workers, context.round(), context.view());
        leaks.absorb(stats);
        memory.add(stats.allocations, context);
        detectors.judge(stats, longPolls, context);
        stats.windows.all().forEach(windows::absorb);
        anomalies.addAll(stats.anomalies);
        if (stats.notable != null) {
            notable = notable == null ? new NotableRows(context.view()) : notable;
            notable.add(stats.notable.polls, stats.notable.samples);
        }
    }

    private void closeWindows(DetectorContext context, Output out) {
        List<Window> closed = new ArrayList<>();
        for (Window gathered : windows.takeEndingBy(context.closedWallNs())) {
            Window window = withRuntimes(gathered, context);
            WindowDetectors.judge(window, longPolls, detectors.briefWaits, context);
            leaks.judge(window, context);
            memory.judge(window, context);
            closed.add(window);
        }
        if (context.flushes() || !closed.isEmpty()) {
            out.windows(
                    new ClosedWindows(
                            context.round().timeline(),
                            context.view().process(),
                            closed,
                            context.flushes()));
        }
    }

    /** Names each worker's runtime, and gives every worker and runtime the time observed. */
    private Window withRuntimes(Window gathered, DetectorContext context) {
        ProcessView view = context.view();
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
        if (process != null && process.get(Measure.OBSERVED_NS) > 0) {
            long observedNs = process.get(Measure.OBSERVED_NS);
            Map<String, Long> workersByRuntime = new TreeMap<>();
            long nowWallNs = context.round().untilNs() + context.round().offsetNs();
            roster.observedNs(window, observedNs, view, nowWallNs)
                    .forEach(
                            (worker, ownNs) -> {
                                window.stats(workerIn(view, worker))
                                        .add(Measure.OBSERVED_NS, ownNs);
                                workersByRuntime.merge(
                                        view.runtimeOf(worker),
                                        roster.lastsThrough(worker, window) ? 1L : 0L,
                                        Long::sum);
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

    private void releaseNotable(DetectorContext context, Output out) {
        NotableRows held = notable;
        if (held == null) {
            return;
        }
        held.polls.view = context.view();
        held.trim(settings);
        Map<Long, Boolean> closed = new HashMap<>();
        IntPredicate due =
                row ->
                        context.flushes()
                                || closed.computeIfAbsent(
                                        settings.windowOf(held.polls.startWallNs(row)),
                                        startNs ->
                                                context.isClosed(startNs)
                                                        && !longPolls.hasOpenPollIn(
                                                                startNs, settings));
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
                    memory.write(fields);
                    detectors.write(fields);
                    roster.write(fields);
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
                    if (version > 1) {
                        memory.restore(in);
                        detectors.restore(in);
                        roster.restore(in);
                    }
                });
    }
}
