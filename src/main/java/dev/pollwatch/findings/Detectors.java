package dev.pollwatch.findings;

import dev.pollwatch.config.Threshold;
import dev.pollwatch.config.Thresholds;
import dev.pollwatch.evidence.Machine;
import dev.pollwatch.evidence.QueueBacklogs;
import dev.pollwatch.evidence.SpinTracker;
import dev.pollwatch.evidence.UnpolledStretches;
import dev.pollwatch.stats.BriefWaits;
import dev.pollwatch.stats.PartialStats;
import dev.pollwatch.stats.Routes;
import dev.pollwatch.timeline.Round;
import dev.pollwatch.timeline.RoundEvents;
import dev.pollwatch.timeline.RowBuilder;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/** The detectors that go by single events and polls, and not by the sums of a window. */
final class Detectors {
    private static final int VERSION = 1;

    final Machine machine = new Machine();
    final BriefWaits briefWaits = new BriefWaits();
    private final SpinTracker spins = new SpinTracker();
    private final QueueBacklogs backlogs = new QueueBacklogs();
    private final UnpolledStretches unpolled = new UnpolledStretches();
    private final Episodes pauses = new Episodes();
    private final Episodes loops = new Episodes();
    private final Episodes lockWaits = new Episodes();
    private final NeverRan neverRan = new NeverRan();

    /** Sees every round. */
    void follow(RoundEvents events, RowBuilder rows, Routes routes, Thresholds thresholds) {
        machine.follow(events);
        backlogs.follow(events, thresholds.whole(Threshold.NEVER_RAN));
        spins.follow(events.events(), rows.polls(), rows.samples(), routes);
    }

    /** Takes in a report, to whose windows it may add. */
    void judge(PartialStats stats, LongPolls longPolls, DetectorContext context) {
        Round round = context.round();
        machine.absorb(stats.workers.values());
        briefWaits.addAll(stats.briefWaits);
        boolean trustsParks = machine.heartbeat().isSteady() && context.view().hasLocalQueues();
        unpolled.keepOnly(context.view().runtimes().keySet());
        longPolls.update(stats, unpolled.update(stats.workers, round, trustsParks), context);
        neverRan.judge(stats, backlogs.take(round), longPolls, context);
        Pauses.judge(pauses, stats.windows, context);
        BusyLoops.judge(loops, spins.take(round), context);
        LockContention.judge(lockWaits, stats, context);
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    machine.write(fields);
                    spins.write(fields);
                    backlogs.write(fields);
                    unpolled.write(fields);
                    pauses.write(fields);
                    loops.write(fields);
                    lockWaits.write(fields);
                    neverRan.write(fields);
                    briefWaits.write(fields);
                });
    }

    void restore(WireReader in) {
        in.restorePart(
                Detectors.class,
                VERSION,
                version -> {
                    machine.restore(in);
                    spins.restore(in);
                    backlogs.restore(in);
                    unpolled.restore(in);
                    pauses.restore(in);
                    loops.restore(in);
                    lockWaits.restore(in);
                    neverRan.restore(in);
                    briefWaits.restore(in);
                });
    }
}
