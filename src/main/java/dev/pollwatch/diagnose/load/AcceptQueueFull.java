package dev.pollwatch.diagnose.load;

import static dev.pollwatch.diagnose.rule.Condition.atLeast;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.diagnose.evidence.Context;
import dev.pollwatch.diagnose.evidence.Detector;
import dev.pollwatch.diagnose.evidence.Episodes;
import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.Rule;
import dev.pollwatch.rebuild.pass.Routes;
import dev.pollwatch.rebuild.polls.RoundEvents;
import dev.pollwatch.rebuild.polls.RowBuilder;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.Stretch;
import dev.pollwatch.trace.AppEvents;
import java.util.Map;
import java.util.TreeMap;

/** A listener's backlog stays nearly full, so the kernel is about to drop new connections. */
@Stored
public final class AcceptQueueFull implements Detector {
    private static final Threshold FULL = Threshold.ratio(
            "accept-queue", 0.9, "A listener's backlog with this share of its places taken is nearly full.");

    private static final Rule<Backlog> STAYS_FULL = Rule.of(
            "backlog_stays_full",
            "dial9 reads every listener's backlog, by default each 400 ms. One was nearly full in most readings of the last 10 s, so it is no burst that drains.",
            atLeast("taken_share", Backlog::taken, FULL),
            atLeast("full_readings", Backlog::fullReadings, Rule.LEAST_COUNT),
            atLeast("full_share", Backlog::fullShare, 0.5));

    public static final Kind KIND = new Kind(
                    "accept_queue_full",
                    "Full accept queue",
                    "connections",
                    "reading",
                    Blame.UNKNOWN,
                    facts -> "a listener's backlog stayed nearly full, with up to " + facts.worst(),
                    STAYS_FULL)
            .with(Kind.Trait.SYMPTOM);

    private static final String SUBJECT = "listener";
    private static final String READINGS = "readings";

    private final Episodes episodes = new Episodes();

    /** The fullest listener at each time since the last pass. */
    private final transient Map<Long, Reading> readings = new TreeMap<>();

    private record Reading(long pending, double taken) {}

    private record Backlog(double taken, long fullReadings, double fullShare) {}

    @Override
    public Kind kind() {
        return KIND;
    }

    @Override
    public void follow(RoundEvents round, RowBuilder rows, Routes routes, Thresholds thresholds) {
        for (AppEvents events : round.appEvents()) {
            for (int row = 0; row < events.size(); row++) {
                if (AppEvents.kind(events.heads[row]) == AppEvents.ACCEPT_QUEUE && events.values[row] > 0) {
                    Reading reading =
                            new Reading(events.ids[row], (double) events.ids[row] / (double) events.values[row]);
                    readings.merge(events.times[row], reading, (a, b) -> a.taken >= b.taken ? a : b);
                }
            }
        }
    }

    @Override
    public void pass(Context context) {
        readings.forEach((timeNs, reading) -> judge(timeNs, reading, context));
        readings.clear();
        for (Episodes.Tally tally : episodes.takeDue(context)) {
            tally.finding(KIND, context)
                    .raise(
                            "A listener's backlog was nearly full in %s, with up to %s waiting. The service accepts too slowly, and the kernel drops what does not fit: look for what holds up the accept loop, or add hosts.",
                            Human.count(tally.cases.count(), "reading"),
                            KIND.value(tally.cases.worst().value()));
        }
    }

    private void judge(long timeNs, Reading reading, Context context) {
        episodes.addSum(READINGS, timeNs, 1, 0, context);
        Example example = Example.of(
                reading.pending,
                timeNs,
                timeNs,
                Example.NO_WORKER,
                context.round().offsetNs());
        if (reading.taken < context.thresholds().get(FULL)) {
            context.weigh(
                    STAYS_FULL,
                    new Backlog(reading.taken, 0, 0),
                    SUBJECT,
                    new Stretch(example.startNs(), example.endNs()));
            return;
        }
        Episodes.Tally tally = episodes.add(SUBJECT, timeNs, Occurrences.of(example), context);
        long full = episodes.recent(SUBJECT, timeNs).count();
        episodes.weigh(
                STAYS_FULL,
                new Backlog(
                        reading.taken,
                        full,
                        (double) full
                                / (double) episodes.recent(READINGS, timeNs).count()),
                tally,
                context);
    }
}
