package dev.pollwatch.diagnose;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.evidence.UsualGaps;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.rebuild.pass.ProcessReducer;
import dev.pollwatch.summary.Stretch;
import java.util.List;

/**
 * Finds the stalls in long polls. A stall is one stretch in which a runtime started no poll though
 * it had work: a task was ready, or the gap is far longer than the runtime's idle ones.
 */
final class Stalls {
    private static final int VERSION = 1;

    private final UsualGaps usual = new UsualGaps();

    /** Takes in the gaps between starts that have ended since the last report. */
    void update(Pass stats, List<WatchedPoll> polls, DetectorContext context) {
        for (String runtime : stats.gaps.runtimes()) {
            List<WatchedPoll> own =
                    polls.stream()
                            .filter(one -> LongPolls.runtimeOf(one, context).equals(runtime))
                            .toList();
            for (Stretch gap : stats.gaps.of(runtime)) {
                boolean idle = context.machine().pausedNs(gap.fromNs(), gap.toNs()) == 0;
                for (WatchedPoll one : own) {
                    Stretch part =
                            new Stretch(
                                    Math.max(gap.fromNs(), one.poll.startNs()),
                                    Math.min(gap.toNs(), one.poll.endNs()));
                    if (part.toNs() > part.fromNs()
                            && part.lengthNs() >= ProcessReducer.GAP_FROM_NS) {
                        idle = false;
                        long fromNs =
                                isUnusual(runtime, part, context)
                                        ? part.fromNs()
                                        : stats.waits
                                                .index(runtime)
                                                .firstCoveredFrom(part.fromNs());
                        one.addStall(
                                unpausedNs(
                                        new Stretch(Math.min(fromNs, part.toNs()), part.toNs()),
                                        context));
                    }
                }
                if (idle) {
                    usual.add(runtime, gap);
                }
            }
        }
    }

    /** The stall that a poll's runtime is still in, which no start has ended yet. */
    long ongoingNs(WatchedPoll one, long untilNs, DetectorContext context) {
        String runtime = LongPolls.runtimeOf(one, context);
        Long lastStartNs = context.progress().lastStartsNs().get(runtime);
        if (lastStartNs == null) {
            return 0;
        }
        Stretch gap = new Stretch(Math.max(lastStartNs, one.poll.startNs()), untilNs);
        return isUnusual(runtime, gap, context) ? unpausedNs(gap, context) : 0;
    }

    void advance(DetectorContext context) {
        if (context.round().breaks()) {
            usual.clear();
        }
    }

    private boolean isUnusual(String runtime, Stretch gap, DetectorContext context) {
        return context.coverage().hasSeenTraffic() && usual.isUnusual(runtime, gap);
    }

    private static long unpausedNs(Stretch stall, DetectorContext context) {
        long restNs = stall.lengthNs() - context.machine().pausedNs(stall.fromNs(), stall.toNs());
        return restNs >= ProcessReducer.GAP_FROM_NS ? restNs : 0;
    }

    void write(WireWriter out) {
        out.part(VERSION, usual::write);
    }

    void restore(WireReader in) {
        in.restorePart(Stalls.class, VERSION, version -> usual.restore(in));
    }
}
