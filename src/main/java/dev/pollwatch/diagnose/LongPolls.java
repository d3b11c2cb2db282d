package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.WatchedPoll.Victims;
import dev.pollwatch.rebuild.pass.LockWait;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.rebuild.pass.PollEvidence;
import dev.pollwatch.rebuild.pass.PollId;
import dev.pollwatch.rebuild.pass.WorkerActivity;
import dev.pollwatch.summary.Stretch;
import dev.pollwatch.trace.stack.CallStack;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Follows a process's long and open polls, and the stretches in which a worker is held outside any.
 * Each gathers its harm and its evidence, is settled 2 s after its end, is given a cause, and is
 * raised with others like it when its window has closed.
 */
final class LongPolls {
    private static final int VERSION = 2;

    // A few long waits show which polls held a lock as well as all would.
    private static final long LOCK_WAIT_FROM_NS = 1_000_000;
    private static final int MAX_LOCK_WAITS = 64;

    private final Map<PollId, WatchedPoll> watched = new LinkedHashMap<>();
    private final PollJudge judge = new PollJudge();
    private final Stalls stalls = new Stalls();

    /** Takes in a report. */
    void update(Pass stats, List<PollEvidence> unpolled, DetectorContext context) {
        Map<PollId, Map<Victims, Long>> culprits = DelayCauses.attribute(stats, context);
        Set<PollId> reported = new HashSet<>();
        Stream.concat(stats.polls.stream(), unpolled.stream())
                .filter(
                        poll ->
                                poll.open()
                                        || isLong(poll, context)
                                        || culprits.containsKey(poll.id()))
                .sorted(
                        Comparator.comparingLong(PollEvidence::startNs)
                                .thenComparingInt(PollEvidence::worker))
                .forEach(
                        poll -> {
                            reported.add(poll.id());
                            WatchedPoll one =
                                    watched.computeIfAbsent(
                                            poll.id(),
                                            id ->
                                                    new WatchedPoll(
                                                            poll,
                                                            context.segments()
                                                                    .holding(
                                                                            poll.until(
                                                                                    poll
                                                                                            .startNs()))));
                            one.poll =
                                    poll.route() == null ? poll.withRoute(one.poll.route()) : poll;
                            one.delayedNs.putAll(culprits.getOrDefault(poll.id(), Map.of()));
                        });
        // An open poll that is not named again turned out short, or unproven.
        watched.values().removeIf(one -> one.poll.open() && !reported.contains(one.poll.id()));

        List<WatchedPoll> unsettled =
                watched.values().stream().filter(one -> !one.settled).toList();
        List<LockWait> lockWaits =
                stats.lockWaits.stream()
                        .filter(wait -> wait.example().value() >= LOCK_WAIT_FROM_NS)
                        .limit(MAX_LOCK_WAITS)
                        .toList();
        for (WatchedPoll one : unsettled) {
            PollEvidence poll = one.poll;
            one.waitedNs +=
                    stats.waits
                            .index(runtimeOf(one, context))
                            .overlap(poll.startNs(), poll.endNs());
            one.pausedNs += context.machine().newlyPausedNs(poll.startNs(), poll.endNs());
            one.releasedLock |=
                    !poll.open() && lockWaits.stream().anyMatch(wait -> wait.endedWith(poll));
            WorkerActivity activity = stats.workers.get(poll.worker());
            if (one.period == null && activity != null) {
                one.period = activity.periodAround(poll.startNs(), poll.endNs());
            }
        }
        stalls.update(stats, unsettled, context);
    }

    /** Raises what is due. */
    void judge(DetectorContext context) {
        for (WatchedPoll one : watched.values()) {
            PollEvidence poll = one.poll;
            if (poll.open() && !poll.doubted() && context.round().closesSplit()) {
                raiseIfStuck(
                        one,
                        Math.max(poll.startNs(), context.ongoingUntilNs(!poll.stacks().isEmpty())),
                        context);
            } else if (!poll.open() && !one.settled && poll.endNs() <= context.settledNs()) {
                settle(one, context);
            }
        }
        List<WatchedPoll> due = new ArrayList<>();
        for (WatchedPoll one : watched.values()) {
            if (one.settled && one.cause == null && isBlameworthy(one.poll, context)) {
                judge.decide(one, context);
            }
            boolean decided =
                    one.cause != null || (one.settled && !isBlameworthy(one.poll, context));
            if (decided && !one.raised && context.isClosed(windowOf(one, context.settings()))) {
                one.raised = true;
                if (makesFinding(one, context)) {
                    due.add(one);
                }
            }
        }
        PollFindings.raiseGrouped(due, context);
    }

    /** Ends a report, once the closed windows have asked for their culprits. */
    void advance(DetectorContext context) {
        for (WatchedPoll one : watched.values()) {
            one.delayedNs.keySet().removeIf(victims -> context.isClosed(victims.windowStartNs()));
        }
        watched.values()
                .removeIf(
                        one -> context.round().breaks() || (one.raised && one.delayedNs.isEmpty()));
        judge.advance(context);
        stalls.advance(context);
    }

    /** The polls that delayed some tasks, each with its cause as far as that is known. */
    Map<WatchedPoll, Cause> culpritsOf(Victims victims, DetectorContext context) {
        Map<WatchedPoll, Cause> culprits = new LinkedHashMap<>();
        for (WatchedPoll one : watched.values()) {
            if (one.delayedNs.containsKey(victims)) {
                culprits.put(
                        one,
                        one.cause != null
                                ? one.cause
                                : judge.causeSoFar(
                                        one,
                                        PollReading.of(one, one.poll.endNs(), context),
                                        context));
            }
        }
        return culprits;
    }

    /** Whether some worker of a runtime was held for most of a stretch of time. */
    boolean holdsWorker(String runtime, Stretch time, DetectorContext context) {
        return watched.values().stream()
                .anyMatch(
                        one ->
                                runtimeOf(one, context).equals(runtime)
                                        && one.poll.overlapNs(time.fromNs(), time.toNs())
                                                > time.lengthNs() / 2);
    }

    boolean hasOpenPollIn(long windowStartNs, Settings settings) {
        return watched.values().stream()
                .anyMatch(
                        one ->
                                one.poll.open()
                                        && one.poll.isPoll()
                                        && windowOf(one, settings) == windowStartNs);
    }

    static String runtimeOf(WatchedPoll one, DetectorContext context) {
        return context.view().runtimeOf(one.poll.worker());
    }

    private void settle(WatchedPoll one, DetectorContext context) {
        long endNs = one.poll.endNs();
        one.machineWaitNs = context.machine().longestWaitNear(endNs);
        raiseIfStuck(one, endNs, context);
        one.addStall(stalls.ongoingNs(one, endNs, context));
        one.settled = true;
        if (isBlameworthy(one.poll, context)) {
            judge.count(one, context);
        }
    }

    private void raiseIfStuck(WatchedPoll one, long untilNs, DetectorContext context) {
        long lostNs = untilNs - one.poll.startNs();
        if (lostNs - one.pausedNs >= context.thresholds().whole(Threshold.STUCK_WORKER)
                && lostNs > one.reportedLostNs
                && isBlameworthy(one.poll, context)) {
            PollFindings.raiseStuck(one, untilNs, stalls.ongoingNs(one, untilNs, context), context);
        }
    }

    /**
     * A stuck poll is reported again as a long one. Unpolled work is reported only once, and only
     * if the code is to blame.
     */
    private static boolean makesFinding(WatchedPoll one, DetectorContext context) {
        Cause cause = one.cause;
        return cause != null
                && isLong(one.poll, context)
                && (one.poll.isPoll()
                        ? one.poll.durationNs() >= context.thresholds().whole(Threshold.LONG_POLL)
                        : cause.blame() == Blame.CODE && one.reportedLostNs == 0);
    }

    private static boolean isLong(PollEvidence poll, DetectorContext context) {
        Thresholds thresholds = context.thresholds();
        long fromNs =
                thresholds.whole(poll.isPoll() ? Threshold.LONG_POLL : Threshold.UNPOLLED_WORK);
        return poll.durationNs() >= Math.min(fromNs, thresholds.whole(Threshold.STUCK_WORKER));
    }

    /**
     * Under {@code block_in_place} the worker has passed to another thread, so nobody is held up.
     * And without {@code tokio_unstable} most polls go unrecorded, so a stretch between recorded
     * ones counts only if it is a proven wait.
     */
    private static boolean isBlameworthy(PollEvidence poll, DetectorContext context) {
        return !poll.stacks().anyMatch(CallStack::inBlockInPlace)
                && !context.thresholds().ignores(context.view().location(poll.origin()))
                && (poll.isPoll() || context.view().hasLocalQueues() || isMostlyProvenWait(poll));
    }

    private static boolean isMostlyProvenWait(PollEvidence stretch) {
        return stretch.stacks().cpuSamples() <= 1
                && stretch.stacks().anyMatch(CallStack::isProvenWait);
    }

    private static long windowOf(WatchedPoll one, Settings settings) {
        return settings.windowOf(one.poll.startNs() + one.poll.offsetNs());
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    fields.list(watched.values(), WatchedPoll::write);
                    judge.write(fields);
                    stalls.write(fields);
                });
    }

    void restore(WireReader in) {
        in.restorePart(
                LongPolls.class,
                VERSION,
                version -> {
                    in.list(WatchedPoll::read).forEach(one -> watched.put(one.poll.id(), one));
                    if (version > 1) {
                        judge.restore(in);
                        stalls.restore(in);
                    }
                });
    }
}
