package dev.pollwatch.rebuild.requests;

import dev.pollwatch.base.config.Detail;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.rebuild.polls.Round;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Stats;
import dev.pollwatch.summary.Subject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.ObjLongConsumer;
import java.util.stream.Stream;

/**
 * Turns spans into rows and window sums. A span begins and closes inside polls, so its parts are settled only once
 * those polls have closed, which may be rounds later.
 */
final class SpanTracker implements OpenSpans.Listener {
    private static final int VERSION = 1;

    /** A poll that stays open lets its closed spans go at this many, with that poll unknown. */
    private static final int MAX_WAITING = 16_384;

    final OpenSpans open;

    private final Settings settings;
    private final TaskTable tasks;
    private final ObjLongConsumer<Anomaly> anomalies;
    private final StartProof proof = new StartProof();
    private final NotableSpans notable;

    /** The spans whose start is not settled, in order. */
    private final List<Span> begun = new ArrayList<>();

    private final List<Span> closed = new ArrayList<>();

    SpanTracker(Settings settings, TaskTable tasks, ObjLongConsumer<Anomaly> anomalies) {
        this.settings = settings;
        this.tasks = tasks;
        this.anomalies = anomalies;
        this.open = new OpenSpans(tasks, this, anomalies);
        this.notable = new NotableSpans(settings, anomalies);
    }

    @Override
    public void began(Span span) {
        begun.add(span);
        if (settings.detail() == Detail.NOTABLE && span.isRequest()) {
            notable.began(span);
        }
    }

    @Override
    public void closed(Span span) {
        closed.add(span);
    }

    @Override
    public void lost(Span span) {
        span.task = null;
        notable.lost(span);
    }

    /** Settles what the round's polls allow, and returns the rows to write. */
    List<Span> settle(Round round, long unbrokenFromNs, Pass stats) {
        proof.resumeAt(unbrokenFromNs);
        begun.removeIf(this::settleStart);
        List<Span> rows = new ArrayList<>();
        int waiting = 0;
        for (int i = 0; i < closed.size(); i++) {
            Span span = closed.get(i);
            boolean pending = pollsOf(span).isPending(span.endNs);
            if (pending && waiting < MAX_WAITING) {
                closed.set(waiting++, span);
                continue;
            }
            finish(span, pending, stats);
            if (settings.detail() == Detail.ALL) {
                rows.add(span);
            } else {
                notable.add(span);
            }
        }
        closed.subList(waiting, closed.size()).clear();
        if (round.breaks()) {
            open.breakOff(round.untilNs());
            begun.clear();
        } else if (round.closesSplit() && round.untilNs() != Long.MIN_VALUE) {
            open.sweep(round.untilNs());
        }
        if (round.endsPass()) {
            notable.release(round, rows);
        }
        return rows;
    }

    /** Returns whether nothing is left to do about the span's start. */
    private boolean settleStart(Span span) {
        if (span.task == null) {
            return true;
        }
        PollHistory polls = span.task.polls;
        int poll = polls.firstEndingAfter(span.startNs);
        if (poll == PollHistory.NO_POLL) {
            return false;
        }
        if (span.startNs < polls.endNs(0) && span.isSingleEvent()) {
            anomalies.accept(Anomaly.SPANS_BEYOND_POLLS, 1);
        }
        polls.begin(span, poll);
        span.startSettled = true;
        span.startProven = polls.holds(poll, span.startNs)
                ? proof.isProven(span, polls.startNs(poll), polls.flags(poll))
                : proof.isProven(span);
        return true;
    }

    private void finish(Span span, boolean pollIsOpen, Pass stats) {
        pollsOf(span).end(span);
        span.task = null;
        if (!span.startSettled) {
            span.startProven = proof.isProven(span);
        }
        if (pollIsOpen) {
            anomalies.accept(Anomaly.SPANS_BEYOND_POLLS, 1);
        }
        if (span.label.isCut()) {
            anomalies.accept(Anomaly.CUT_ATTRIBUTES, 1);
        }
        if (isOther(span.name, span.label.name())
                || (span.route != null && span.label.route() != null && isOther(span.route, span.label.route()))) {
            anomalies.accept(Anomaly.SPANS_UNDER_OTHER, 1);
        }
        if (span.startProven) {
            addToWindow(span, stats);
        } else {
            anomalies.accept(Anomaly.UNPROVEN_SPANS, 1);
        }
    }

    private void addToWindow(Span span, Pass pass) {
        Stats stats = pass.windows
                .at(span.startWallNs(), settings)
                .stats(Subject.labelled(
                        Subject.Type.SPAN,
                        span.label.kind(),
                        span.name,
                        span.parentName,
                        span.requestName,
                        span.route));
        stats.add(Measure.SPANS, 1);
        stats.add(Measure.ELAPSED_NS, span.elapsedNs());
        stats.add(Measure.RUNNING_NS, span.runningNs);
        stats.add(Measure.DELAY_NS, span.delayNs);
        stats.add(Measure.WAITING_NS, span.waitingNs);
        stats.add(Measure.UNKNOWN_NS, span.unknownNs());
        stats.raise(Measure.MAX_ELAPSED_NS, span.elapsedNs());
        stats.durations().add(span.elapsedNs());
        if (span.startDelayNs != Span.NONE) {
            stats.add(Measure.START_DELAY_READINGS, 1);
            stats.add(Measure.START_DELAY_NS, span.startDelayNs);
        }
    }

    private static boolean isOther(String admitted, String recorded) {
        return admitted.equals(BoundedNames.OTHER) && !recorded.equals(admitted);
    }

    private static PollHistory pollsOf(Span span) {
        return Objects.requireNonNull(span.task).polls;
    }

    void write(WireWriter out) {
        out.part(VERSION, fields -> {
            open.write(fields);
            fields.list(closed);
            fields.value(proof);
            notable.write(fields);
        });
    }

    void restore(WireReader in) {
        in.restorePart(SpanTracker.class, VERSION, version -> {
            open.restore(in, settings.attributes());
            closed.addAll(in.list(from -> Span.restore(from, settings.attributes())));
            closed.forEach(span -> span.task = tasks.touch(span.taskId));
            Stream.concat(open.all().stream(), closed.stream())
                    .filter(span -> !span.startSettled)
                    .sorted(Comparator.comparingLong(Span::id))
                    .forEach(begun::add);
            in.into(proof);
            notable.restore(in);
        });
    }
}
