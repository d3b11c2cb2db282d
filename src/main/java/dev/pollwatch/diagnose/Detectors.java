package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.evidence.Machine;
import dev.pollwatch.diagnose.evidence.QueueBacklogs;
import dev.pollwatch.diagnose.evidence.SpinTracker;
import dev.pollwatch.diagnose.evidence.UnpolledStretches;
import dev.pollwatch.rebuild.pass.BriefWaits;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.rebuild.pass.Routes;
import dev.pollwatch.rebuild.polls.Round;
import dev.pollwatch.rebuild.polls.RoundEvents;
import dev.pollwatch.rebuild.polls.RowBuilder;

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
    void judge(Pass stats, LongPolls longPolls, DetectorContext context) {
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
