package dev.pollwatch.findings;

import dev.pollwatch.config.Rules;
import dev.pollwatch.config.Threshold;
import dev.pollwatch.findings.Finding.Harm;
import dev.pollwatch.findings.Finding.Severity;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.stats.Example;
import dev.pollwatch.stats.Intervals;
import dev.pollwatch.stats.Occurrences;
import dev.pollwatch.stats.PollEvidence;
import dev.pollwatch.stats.PollId;
import dev.pollwatch.stats.ProcessReducer;
import dev.pollwatch.stats.Progress;
import dev.pollwatch.stats.StackCounts;
import dev.pollwatch.text.Human;
import dev.pollwatch.timeline.LocationRef;
import dev.pollwatch.timeline.ProcessView;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Follows a process's long and open polls, adds up their harm, and raises the findings about them.
 */
final class LongPolls {
    private static final int VERSION = 1;

    private final Map<PollId, WatchedPoll> watched = new LinkedHashMap<>();

    /** Takes in a report's polls, and the waits and stalls that ended since the last. */
    void update(
            List<PollEvidence> polls, Intervals waits, Intervals stalls, DetectorContext context) {
        Set<PollId> reported = new HashSet<>();
        for (PollEvidence poll :
                polls.stream()
                        .sorted(
                                Comparator.comparingLong(PollEvidence::startNs)
                                        .thenComparingInt(PollEvidence::worker))
                        .toList()) {
            reported.add(poll.id());
            watched.computeIfAbsent(
                                    poll.id(),
                                    id ->
                                            new WatchedPoll(
                                                    poll,
                                                    context.segments()
                                                            .holding(poll.until(poll.startNs()))))
                            .poll =
                    poll;
        }
        // An open poll that is not named again turned out short, or unproven.
        watched.values().removeIf(one -> one.poll.open() && !reported.contains(one.poll.id()));

        Map<String, Intervals.Index> waitsByRuntime = new HashMap<>();
        Map<String, Intervals.Index> stallsByRuntime = new HashMap<>();
        for (WatchedPoll one : watched.values()) {
            if (!one.settled) {
                String runtime = context.view().runtimeOf(one.poll.worker());
                one.waitedNs +=
                        waitsByRuntime
                                .computeIfAbsent(runtime, waits::index)
                                .overlap(one.poll.startNs(), one.poll.endNs());
                one.stalledNs +=
                        stallsByRuntime
                                .computeIfAbsent(runtime, stalls::index)
                                .overlapInPiecesFrom(
                                        ProcessReducer.STALL_FROM_NS,
                                        one.poll.startNs(),
                                        one.poll.endNs());
            }
        }
    }

    /**
     * Raises what is due.
     *
     * @param settledNs polls that ended by this monotonic time have done all their harm
     * @param closedWallNs windows that end by this time are closed
     */
    void judge(Progress progress, long settledNs, long closedWallNs, DetectorContext context) {
        Map<List<Long>, List<WatchedPoll>> due = new LinkedHashMap<>();
        for (Iterator<WatchedPoll> all = watched.values().iterator(); all.hasNext(); ) {
            WatchedPoll one = all.next();
            PollEvidence poll = one.poll;
            if (poll.open() && !poll.doubted() && progress.round().closesSplit()) {
                // Without a drain, the poll's end may just be stranded in its thread's buffer.
                long drainedNs =
                        poll.stacks().isEmpty()
                                ? progress.drainedUntilNs()
                                : progress.likelyDrainedUntilNs();
                raiseIfStuck(
                        one,
                        Math.max(poll.startNs(), Math.min(progress.round().untilNs(), drainedNs)),
                        progress,
                        context);
            } else if (!poll.open() && !one.settled && poll.endNs() <= settledNs) {
                raiseIfStuck(one, poll.endNs(), progress, context);
                one.stalledNs = one.stalledUntil(poll.endNs(), progress);
                one.settled = true;
            }
            long windowNs = context.rules().windowOf(poll.startNs() + poll.offsetNs());
            if (one.settled && windowNs + context.rules().windowNs() <= closedWallNs) {
                all.remove();
                if (poll.endNs() - poll.startNs() >= context.thresholds().whole(Threshold.LONG_POLL)
                        && isBlameworthy(poll, context)) {
                    due.computeIfAbsent(
                                    List.of(windowNs, (long) LocationRef.name(poll.origin())),
                                    key -> new ArrayList<>())
                            .add(one);
                }
            }
        }
        due.values().forEach(polls -> raiseLong(polls, context));
        if (progress.round().ending().atLeast(Ending.BREAK)) {
            watched.clear();
        }
    }

    /** Whether a poll that began in a window may still add a row to it. */
    boolean hasOpenPollIn(long windowStartNs, Rules rules) {
        return watched.values().stream()
                .anyMatch(
                        one ->
                                one.poll.open()
                                        && rules.windowOf(one.poll.startNs() + one.poll.offsetNs())
                                                == windowStartNs);
    }

    /**
     * Under {@code block_in_place} the worker has passed to another thread, so nobody is held up.
     */
    private static boolean isBlameworthy(PollEvidence poll, DetectorContext context) {
        return !poll.stacks().inBlockInPlace()
                && !context.thresholds().ignores(context.view().location(poll.origin()));
    }

    private static void raiseIfStuck(
            WatchedPoll one, long untilNs, Progress progress, DetectorContext context) {
        PollEvidence poll = one.poll;
        long lostNs = untilNs - poll.startNs();
        if (lostNs < context.thresholds().whole(Threshold.STUCK_WORKER)
                || lostNs <= one.reportedLostNs
                || !isBlameworthy(poll, context)) {
            return;
        }
        long stalledNs = Math.max(one.reportedStalledNs, one.stalledUntil(untilNs, progress));
        Example example = poll.until(untilNs);
        Occurrences cases =
                new Occurrences(
                        one.reportedLostNs == 0 ? 1 : 0,
                        lostNs,
                        example.startNs(),
                        example.endNs(),
                        example);
        PollCause cause = PollCause.of(poll.stacks(), cases, context);
        String message =
                Kind.STUCK_WORKER.message(
                        Map.of(
                                "worker",
                                poll.worker(),
                                "stuck",
                                poll.open() ? "has been stuck for at least" : "was stuck for",
                                "time",
                                Human.duration(lostNs),
                                "location",
                                DetectorContext.tasksFrom(context.view().location(poll.origin())),
                                "harm",
                                describe(harm(lostNs, one.waitedNs, stalledNs, stalledNs, context)),
                                "cause",
                                cause.explanation()));
        Harm added =
                harm(
                        lostNs - one.reportedLostNs,
                        one.waitedNs - one.reportedWaitedNs,
                        stalledNs - one.reportedStalledNs,
                        stalledNs,
                        context);
        raise(
                Kind.STUCK_WORKER,
                Severity.CRITICAL,
                cases,
                added,
                cause,
                one.segmentKey,
                message,
                context);
        one.reportedLostNs = lostNs;
        one.reportedWaitedNs = one.waitedNs;
        one.reportedStalledNs = stalledNs;
    }

    private static void raiseLong(List<WatchedPoll> polls, DetectorContext context) {
        Occurrences cases =
                polls.stream()
                        .map(one -> Occurrences.of(one.poll.until(one.poll.endNs())))
                        .reduce(Occurrences::plus)
                        .orElseThrow();
        StackCounts stacks = new StackCounts();
        polls.forEach(one -> stacks.addAll(one.poll.stacks()));
        Harm harm =
                harm(
                        cases.sum(),
                        polls.stream().mapToLong(one -> one.waitedNs).sum(),
                        polls.stream().mapToLong(one -> one.stalledNs).sum(),
                        polls.stream().mapToLong(one -> one.stalledNs).max().orElse(0),
                        context);
        PollCause cause = PollCause.of(stacks, cases, context);
        Example worst = cases.worst();
        Severity severity =
                worst.value() > context.thresholds().whole(Threshold.LONG_POLL_CRITICAL)
                        ? Severity.CRITICAL
                        : Severity.WARNING;
        String message =
                Kind.LONG_POLL.message(
                        Map.of(
                                "polls",
                                Human.count(cases.count(), "poll"),
                                "location",
                                DetectorContext.tasksFrom(context.view().location(worst.origin())),
                                "time",
                                (cases.count() == 1 ? "" : "up to ")
                                        + Human.duration(worst.value()),
                                "harm",
                                describe(harm)
                                        + (cases.count() > 1 && !describe(harm).isEmpty()
                                                ? " (summed over those polls)"
                                                : ""),
                                "cause",
                                cause.explanation()));
        WatchedPoll worstPoll =
                polls.stream()
                        .filter(one -> one.poll.until(one.poll.endNs()).equals(worst))
                        .findFirst()
                        .orElseThrow();
        raise(Kind.LONG_POLL, severity, cases, harm, cause, worstPoll.segmentKey, message, context);
    }

    private static void raise(
            Kind kind,
            Severity severity,
            Occurrences cases,
            Harm harm,
            PollCause cause,
            @Nullable String segmentKey,
            String message,
            DetectorContext context) {
        ProcessView view = context.view();
        Example worst = cases.worst();
        String location = view.location(worst.origin());
        String subject =
                kind == Kind.STUCK_WORKER
                        ? String.valueOf(worst.worker())
                        : Objects.toString(location, "");
        context.out()
                .accept(
                        new Finding(
                                view.process(),
                                kind,
                                severity,
                                context.rules().windowOf(worst.startNs()),
                                subject,
                                cause.name(),
                                ProcessView.nameOrNull(view.runtimeOf(worst.worker())),
                                location,
                                cases,
                                harm,
                                cause.stack(),
                                segmentKey,
                                message));
    }

    private static Harm harm(
            long lostNs,
            long waitedNs,
            long stalledNs,
            long longestStallNs,
            DetectorContext context) {
        return new Harm(
                lostNs,
                context.coverage().measuresDelays() ? waitedNs : null,
                stalledNs,
                longestStallNs);
    }

    private static String describe(Harm harm) {
        Long waitedNs = harm.othersWaitedNs();
        return (harm.runtimeStalledNs() > 0
                        ? "; the runtime started no other poll for "
                                + Human.duration(harm.runtimeStalledNs())
                        : "")
                + (waitedNs != null && waitedNs > 0
                        ? "; other tasks waited " + Human.duration(waitedNs)
                        : "");
    }

    void write(WireWriter out) {
        out.part(VERSION, fields -> fields.list(watched.values(), WatchedPoll::write));
    }

    void restore(WireReader in) {
        in.restorePart(
                LongPolls.class,
                VERSION,
                version ->
                        in.list(WatchedPoll::read).forEach(one -> watched.put(one.poll.id(), one)));
    }
}
