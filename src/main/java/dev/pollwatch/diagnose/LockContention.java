package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.diagnose.Finding.Harm;
import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.rebuild.pass.LockWait;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.RecentSums;
import dev.pollwatch.trace.StackTag;
import dev.pollwatch.trace.stack.CallPath;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Raises {@code lock_contention}, for each function whose polls keep waiting for a lock. */
final class LockContention {
    // Baselines. No subject begins with a space.
    private static final String BUSY = " busy";
    private static final String PREEMPTIONS = " preemptions";

    /** The key that counts the waits during which any possible holder was sampled. */
    private static final String SEEN = "";

    private static final int LEAST_SIGHTINGS = 3;

    private LockContention() {}

    static void judge(Episodes episodes, Pass stats, DetectorContext context) {
        long nowNs = context.round().untilNs();
        if (nowNs != Long.MIN_VALUE) {
            episodes.addBaseline(BUSY, nowNs, 0, stats.busyNs());
            episodes.addBaseline(PREEMPTIONS, nowNs, stats.preemptions, stats.preemptedNs);
        }
        stats.lockWaits.sort(Comparator.comparingLong(LockWait::timeNs));
        for (LockWait wait : stats.lockWaits) {
            // A pause catches every thread that happens to wait, and stretches its wait.
            if (context.machine().pausedNs(wait.timeNs(), wait.timeNs() + wait.example().value())
                    == 0) {
                add(wait, episodes, context);
            }
        }
        episodes.takeDue(context).forEach(tally -> raise(tally, context));
    }

    private static void add(LockWait wait, Episodes episodes, DetectorContext context) {
        StackTag stack = wait.waiter().stack();
        CallPath path = context.ownCode().pathOf(stack.calls());
        String subject =
                path != null
                        ? path.function()
                        : FindingBuilder.subjectOf(
                                context.view().location(wait.example().origin()),
                                wait.waiter().route());
        Episodes.Tally tally =
                episodes.add(subject, wait.timeNs(), Occurrences.of(wait.example()), context);
        tally.stacks.add(stack, false, wait.example().value());
        tally.addRoute(wait.waiter().route());
        List<String> suspects =
                wait.meanwhile().stream()
                        .map(other -> nameOf(other, context))
                        .filter(Objects::nonNull)
                        .distinct()
                        .toList();
        if (!suspects.isEmpty()) {
            tally.count(SEEN, 1);
            suspects.forEach(suspect -> tally.count(suspect, 1));
        }
        if (isContended(
                episodes.recent(subject, wait.timeNs()),
                stack.calls().isProvenWait(),
                episodes,
                context)) {
            episodes.confirm(tally);
        }
    }

    /**
     * A bare futex call may be a wake-up after which the thread was preempted. Such calls count if
     * they last far longer than other preemptions, or take far too much time for that.
     */
    private static boolean isContended(
            RecentSums.Sum waits, boolean proven, Episodes episodes, DetectorContext context) {
        Thresholds thresholds = context.thresholds();
        long nowNs = context.round().untilNs();
        double leastNs =
                Math.max(
                        thresholds.get(Threshold.LOCK_WAIT),
                        thresholds.get(Threshold.LOCK_WAIT_SHARE)
                                * episodes.recent(BUSY, nowNs).total());
        if (waits.count() < thresholds.whole(Threshold.LEAST_COUNT) || waits.total() < leastNs) {
            return false;
        }
        RecentSums.Sum preemptions = episodes.recent(PREEMPTIONS, nowNs);
        return proven
                || waits.total() >= 10 * leastNs
                || waits.total() / Math.max(1, waits.count())
                        >= 3 * (preemptions.total() / Math.max(1, preemptions.count()));
    }

    private static @Nullable String nameOf(LockWait.Sampled other, DetectorContext context) {
        CallPath path = context.ownCode().pathOf(other.stack().calls());
        return path == null
                ? null
                : path.entry() + new Suspect(other.route(), null, null, null, null).inRoute();
    }

    private static void raise(Episodes.Tally tally, DetectorContext context) {
        Votes<String> suspects = new Votes<>();
        tally.counts.forEach((name, waits) -> suspects.add(name.equals(SEEN) ? null : name, waits));
        long sightings = suspects.weightOf(suspects.winner());
        String holder =
                sightings >= LEAST_SIGHTINGS && sightings * 2 > tally.counts.getOrDefault(SEEN, 0L)
                        ? suspects.winner()
                        : null;
        context.finding(Kind.LOCK_CONTENTION, Severity.WARNING, tally.cases)
                .window(tally.windowStartNs)
                .subject(tally.subject)
                .suspect(
                        Suspect.of(tally.stacks.switchedNs(), tally.route(), context.ownCode())
                                .withCulprit(holder))
                .harm(new Harm(tally.cases.sum(), null, 0, 0))
                .raise(
                        Map.of(
                                "holder",
                                holder == null
                                        ? "The samples do not show who held it."
                                        : "It was probably held by " + holder + "."));
    }
}
