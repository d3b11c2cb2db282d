package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.diagnose.Finding.Harm;
import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.rebuild.pass.PollEvidence;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.trace.StackTag;
import dev.pollwatch.trace.stack.CallPath;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes findings of judged polls. */
final class PollFindings {
    /** A poll with this many samples, none of them in its group's function, is another fault. */
    private static final int LEAST_SAMPLES_TO_SPLIT = 5;

    private PollFindings() {}

    /** Raises a finding for each window, cause and piece of own code among some polls. */
    static void raiseGrouped(List<WatchedPoll> polls, DetectorContext context) {
        Map<List<Object>, List<WatchedPoll>> groups = new LinkedHashMap<>();
        for (WatchedPoll one : polls) {
            long windowNs = context.settings().windowOf(one.poll.startNs() + one.poll.offsetNs());
            groups.computeIfAbsent(
                            List.of(windowNs, one.poll.isPoll(), subjectOf(one, context)),
                            key -> new ArrayList<>())
                    .add(one);
        }
        groups.values().forEach(group -> raiseSplit(group, false, context));
    }

    /** Adds a row about a poll or a stretch that has lasted for the threshold of a stuck worker. */
    static void raiseStuck(
            WatchedPoll one, long untilNs, long ongoingStallNs, DetectorContext context) {
        PollEvidence poll = one.poll;
        PollReading reading = PollReading.of(one, untilNs, context);
        Cause cause = reading.causeIfAlone();
        if (cause.blame() == Blame.MACHINE) {
            return;
        }
        long lostNs = untilNs - poll.startNs();
        long stalledNs = Math.max(one.reportedStalledNs, one.stalledNs + ongoingStallNs);
        long longestNs = Math.max(one.longestStallNs, ongoingStallNs);
        Example example = poll.until(untilNs);
        Suspect suspect = Suspect.of(reading.stacks(), poll.route(), context.ownCode());
        String entry = reading.entries(context.ownCode()).winner();
        String held = poll.isPoll() ? "stuck for" : "held for";
        context.finding(
                        poll.isPoll() ? Kind.STUCK_WORKER : Kind.UNPOLLED_WORK,
                        Severity.CRITICAL,
                        new Occurrences(
                                one.reportedLostNs == 0 ? 1 : 0,
                                lostNs,
                                example.startNs(),
                                example.endNs(),
                                example))
                .subject(poll.isPoll() ? poll.worker() : FindingBuilder.subjectOf(cause, entry))
                .cause(cause)
                .suspect(suspect)
                .segment(one.segmentKey)
                .harm(
                        harm(
                                lostNs - one.reportedLostNs,
                                one.waitedNs - one.reportedWaitedNs,
                                stalledNs - one.reportedStalledNs,
                                longestNs,
                                context))
                .raise(
                        Map.of(
                                "held",
                                        poll.open()
                                                ? "has been " + held + " at least"
                                                : "was " + held,
                                "time", Human.duration(lostNs),
                                "harm",
                                        describe(
                                                harm(
                                                        lostNs,
                                                        one.waitedNs,
                                                        stalledNs,
                                                        longestNs,
                                                        context),
                                                1),
                                "cause",
                                        Advice.onPolls(
                                                cause, reading, suspect, List.of(one), context)));
        one.reportedLostNs = lostNs;
        one.reportedWaitedNs = one.waitedNs;
        one.reportedStalledNs = stalledNs;
    }

    /** Lets the samples of some polls name their code. */
    static Suspect suspectOf(
            List<WatchedPoll> polls, @Nullable String entry, DetectorContext context) {
        Map<StackTag, Long> stacks = new LinkedHashMap<>();
        for (WatchedPoll one : polls) {
            readingOf(one, context)
                    .stacks()
                    .forEach((stack, weight) -> stacks.merge(stack, weight, Long::sum));
        }
        String route = routesOf(polls).majority();
        if (entry != null) {
            stacks.keySet()
                    .removeIf(
                            stack -> {
                                CallPath path = context.ownCode().pathOf(stack.calls());
                                return path == null
                                        || !(path.entry().equals(entry)
                                                || path.function().equals(entry));
                            });
            if (stacks.isEmpty()) {
                return new Suspect(
                        route, new CallPath(List.of(entry), entry, null), null, null, null);
            }
        }
        return Suspect.of(stacks, route, context.ownCode());
    }

    private static String subjectOf(WatchedPoll one, DetectorContext context) {
        Cause cause = Objects.requireNonNull(one.cause);
        if (cause.blame() == Blame.MACHINE) {
            return cause.toString();
        }
        // One function is one fault, however many routes go through it.
        return FindingBuilder.subjectOf(
                cause,
                context.view().location(one.poll.origin()),
                one.entry != null ? one.entry : one.poll.route());
    }

    private static Votes<String> routesOf(List<WatchedPoll> polls) {
        Votes<String> routes = new Votes<>();
        polls.forEach(one -> routes.add(one.poll.route(), 1));
        return routes;
    }

    private static void raiseSplit(
            List<WatchedPoll> group, boolean isRest, DetectorContext context) {
        WatchedPoll first = group.get(0);
        Cause cause = Objects.requireNonNull(first.cause);
        Suspect suspect =
                cause.blame() == Blame.CODE
                        ? suspectOf(group, first.entry, context)
                        : new Suspect(
                                cause == Cause.UNKNOWN ? first.poll.route() : null,
                                null,
                                null,
                                null,
                                null);
        String function = suspect.function();
        Map<Boolean, List<WatchedPoll>> apart =
                group.stream()
                        .collect(
                                Collectors.partitioningBy(
                                        one ->
                                                cause == Cause.CPU
                                                        && function != null
                                                        && isElsewhere(one, function, context)));
        List<WatchedPoll> others = apart.getOrDefault(true, List.of());
        boolean splits = !others.isEmpty() && others.size() < group.size();
        raise(
                splits ? apart.getOrDefault(false, group) : group,
                FindingBuilder.subjectOf(subjectOf(first, context), isRest ? function : null),
                suspect,
                context);
        if (splits) {
            raiseSplit(others, true, context);
        }
    }

    private static boolean isElsewhere(WatchedPoll one, String function, DetectorContext context) {
        long samples = 0;
        for (Map.Entry<StackTag, Long> stack : one.poll.stacks().onCpu().entrySet()) {
            CallPath path = context.ownCode().pathOf(stack.getKey().calls());
            if (path != null && path.functions().contains(function)) {
                return false;
            }
            samples += path == null ? 0 : stack.getValue();
        }
        return samples >= LEAST_SAMPLES_TO_SPLIT;
    }

    private static void raise(
            List<WatchedPoll> polls, String subject, Suspect suspect, DetectorContext context) {
        Occurrences cases =
                polls.stream()
                        .map(one -> Occurrences.of(exampleOf(one)))
                        .reduce(Occurrences::plus)
                        .orElseThrow();
        WatchedPoll worst =
                polls.stream()
                        .filter(one -> exampleOf(one).equals(cases.worst()))
                        .findFirst()
                        .orElseThrow();
        Cause cause = Objects.requireNonNull(worst.cause);
        PollReading reading =
                Stream.concat(Stream.of(worst), polls.stream())
                        .map(one -> readingOf(one, context))
                        .filter(one -> !one.stacks().isEmpty())
                        .findFirst()
                        .orElseGet(() -> readingOf(worst, context));
        List<String> routes = routesOf(polls).candidates();
        boolean byMachine = cause.blame() == Blame.MACHINE;
        Harm harm =
                harm(
                        cases.sum(),
                        polls.stream().mapToLong(one -> one.waitedNs).sum(),
                        byMachine ? 0 : polls.stream().mapToLong(one -> one.stalledNs).sum(),
                        byMachine
                                ? 0
                                : polls.stream()
                                        .mapToLong(one -> one.longestStallNs)
                                        .max()
                                        .orElse(0),
                        context);
        context.finding(
                        worst.poll.isPoll() ? Kind.LONG_POLL : Kind.UNPOLLED_WORK,
                        severity(polls, cause, reading, context),
                        cases)
                .subject(subject)
                .cause(cause)
                .suspect(suspect)
                .segment(worst.segmentKey)
                .harm(harm)
                .raise(
                        Map.of(
                                "polls",
                                Human.count(cases.count(), "poll"),
                                "route",
                                byMachine || routes.isEmpty()
                                        ? ""
                                        : " in "
                                                + Human.andMore(
                                                        ShortNames.route(routes.get(0)),
                                                        routes.size(),
                                                        "route"),
                                "held",
                                cases.count() == 1
                                        ? "was held for"
                                        : "was held " + cases.count() + " times for",
                                "time",
                                (cases.count() == 1 ? "" : "up to ")
                                        + Human.duration(cases.worst().value()),
                                "harm",
                                describe(harm, cases.count()),
                                "cause",
                                Advice.onPolls(cause, reading, suspect, polls, context)));
    }

    private static Severity severity(
            List<WatchedPoll> polls, Cause cause, PollReading worst, DetectorContext context) {
        boolean many = polls.stream().anyMatch(one -> one.oneOfMany);
        if (cause.blame() == Blame.MACHINE) {
            return many ? Severity.WARNING : Severity.INFO;
        }
        long criticalNs = context.thresholds().whole(Threshold.LONG_POLL_CRITICAL);
        boolean critical =
                polls.stream()
                        .anyMatch(
                                one ->
                                        one.poll.isPoll()
                                                && one.poll.durationNs() - one.pausedNs
                                                        > criticalNs);
        if (cause == Cause.UNKNOWN && worst.doubt() != PollReading.Doubt.NO_EVIDENCE) {
            return many || critical ? Severity.WARNING : Severity.INFO;
        }
        return critical ? Severity.CRITICAL : Severity.WARNING;
    }

    private static PollReading readingOf(WatchedPoll one, DetectorContext context) {
        return PollReading.of(one, one.poll.endNs(), context);
    }

    private static Example exampleOf(WatchedPoll one) {
        return one.poll.until(one.poll.endNs());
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

    private static String describe(Harm harm, long polls) {
        Long waitedNs = harm.othersWaitedNs();
        return (harm.longestStallNs() > 0
                        ? "; the runtime stalled for "
                                + (polls == 1 ? "" : "up to ")
                                + Human.duration(harm.longestStallNs())
                        : "")
                + (waitedNs != null && waitedNs > 0
                        ? "; other tasks waited " + Human.duration(waitedNs) + " in all"
                        : "");
    }
}
