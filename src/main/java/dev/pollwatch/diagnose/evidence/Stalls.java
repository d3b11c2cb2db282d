package dev.pollwatch.diagnose.evidence;

import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.rebuild.pass.ProcessReducer;
import dev.pollwatch.summary.Stretch;
import java.util.List;

/**
 * Finds the stalls in long polls. A stall is one stretch in which a runtime started no poll though it had work: a task
 * was ready, or the gap is far longer than the runtime's idle ones.
 */
@Stored
public final class Stalls {

    private final UsualGaps usual = new UsualGaps();

    /** Takes in the gaps between starts that have ended since the last pass. */
    void update(List<HeldPoll> polls, Context context) {
        for (String runtime : context.pass().gaps.runtimes()) {
            List<HeldPoll> own = polls.stream()
                    .filter(one -> one.runtime(context).equals(runtime))
                    .toList();
            for (Stretch gap : context.pass().gaps.of(runtime)) {
                boolean idle = context.machine().pausedNs(gap.fromNs(), gap.toNs()) == 0;
                for (HeldPoll one : own) {
                    Stretch part = new Stretch(
                            Math.max(gap.fromNs(), one.poll.startNs()), Math.min(gap.toNs(), one.poll.endNs()));
                    if (part.toNs() > part.fromNs() && part.lengthNs() >= ProcessReducer.GAP_FROM_NS) {
                        idle = false;
                        long fromNs = isUnusual(runtime, part, context)
                                ? part.fromNs()
                                : context.pass().waits.index(runtime).firstCoveredFrom(part.fromNs());
                        one.addStall(unpausedNs(new Stretch(Math.min(fromNs, part.toNs()), part.toNs()), context));
                    }
                }
                if (idle) {
                    usual.add(runtime, gap);
                }
            }
        }
    }

    /** The stall that a poll's runtime is still in, which no start has ended yet. */
    long ongoingNs(HeldPoll one, long untilNs, Context context) {
        String runtime = one.runtime(context);
        Long lastStartNs = context.progress().lastStartsNs().get(runtime);
        if (lastStartNs == null) {
            return 0;
        }
        Stretch gap = new Stretch(Math.max(lastStartNs, one.poll.startNs()), untilNs);
        return isUnusual(runtime, gap, context) ? unpausedNs(gap, context) : 0;
    }

    void advance(Context context) {
        if (context.round().breaks()) {
            usual.clear();
        }
    }

    private boolean isUnusual(String runtime, Stretch gap, Context context) {
        return context.abilities().hasSeenTraffic() && usual.isUnusual(runtime, gap);
    }

    private static long unpausedNs(Stretch stall, Context context) {
        long restNs = stall.lengthNs() - context.machine().pausedNs(stall.fromNs(), stall.toNs());
        return restNs >= ProcessReducer.GAP_FROM_NS ? restNs : 0;
    }
}
