package dev.pollwatch.diagnose;

import dev.pollwatch.segment.Anomalies;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.segment.SegmentReport;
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
 * Joins one process's digests, closes its windows and raises its findings. It goes by the process's
 * own frontier alone, so an alert never waits for another host.
 */
public final class Diagnoser {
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

        /** The rows are only lent, for as long as the call lasts. */
        void polls(PollRows polls);

        void samples(SampleRows samples);
    }

    public Diagnoser(Rules rules) {
        this.rules = rules;
    }

    /** Takes all the digests of one report. */
    public void accept(Progress progress, List<Digest> digests, Output out) {
        Judgement judgement =
                new Judgement(rules, progress.view(), coverage, segments, out::finding);
        absorb(digests, judgement);

        Round round = progress.round();
        boolean flush = round.ending().atLeast(Ending.FLUSH);
        if (flush || round.untilNs() != Long.MIN_VALUE) {
            long settledNs = flush ? Long.MAX_VALUE : round.untilNs() - GRACE_NS;
            long closedWallNs = flush ? Long.MAX_VALUE : settledNs + round.offsetNs();
            longPolls.judge(progress, settledNs, closedWallNs, judgement);
            closeWindows(round.timeline(), closedWallNs, flush, judgement, out);
            releaseNotable(closedWallNs, flush, progress.view(), out);
        }
        if (progress.closesStep()) {
            closeStep(round.ending(), judgement, out);
        }
    }

    private void absorb(List<Digest> digests, Judgement judgement) {
        List<PollEvidence> polls = new ArrayList<>();
        Spans waits = new Spans();
        Spans stalls = new Spans();
        for (Digest digest : digests) {
            digest.segments.forEach(
                    (step, report) -> {
                        segments.add(step, report);
                        arriving = report;
                    });
            digest.windows.all().forEach(coverage::learn);
            digest.windows.all().forEach(windows::absorb);
            anomalies.addAll(digest.anomalies);
            polls.addAll(digest.polls);
            waits.addAll(digest.waits);
            stalls.addAll(digest.stalls);
            if (digest.notable != null) {
                notable = notable == null ? new NotableRows(judgement.view()) : notable;
                notable.add(digest.notable.polls, digest.notable.samples);
            }
        }
        longPolls.update(polls, waits, stalls, judgement);
    }

    private void closeWindows(
            long timeline, long closedWallNs, boolean flush, Judgement judgement, Output out) {
        List<Window> closed = new ArrayList<>();
        for (Window gathered : windows.takeEndingBy(closedWallNs)) {
            Window window = withRuntimes(gathered, judgement.view());
            WindowDetectors.judge(window, judgement);
            leaks.judge(window, judgement);
            closed.add(window);
        }
        if (flush || !closed.isEmpty()) {
            out.windows(new ClosedWindows(timeline, judgement.view().process(), closed, flush));
        }
    }

    /** Names each worker's runtime, and gives every known worker and runtime the time observed. */
    private static Window withRuntimes(Window gathered, ProcessView view) {
        Window window = new Window(gathered.startNs(), gathered.lengthNs());
        Stats process = gathered.subjects().remove(Subject.PROCESS);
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

    private void closeStep(Ending ending, Judgement judgement, Output out) {
        if (arriving != null) {
            arriving.anomalies().addAll(anomalies);
            IncompleteData.judge(arriving, ending, judgement);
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
        windows.write(out);
        longPolls.write(out);
        leaks.write(out);
        coverage.write(out);
        segments.write(out);
        anomalies.write(out);
        out.optional(arriving, SegmentReport::write).optional(notable, NotableRows::write);
    }

    public void restore(WireReader in) {
        windows.restore(in);
        longPolls.restore(in);
        leaks.restore(in);
        coverage.restore(in);
        segments.restore(in);
        anomalies = Anomalies.read(in);
        arriving = in.optional(SegmentReport::read);
        notable = in.optional(NotableRows::read);
    }
}
