package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.diagnose.WatchedPoll.Victims;
import dev.pollwatch.diagnose.evidence.Machine;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.rebuild.pass.PollEvidence;
import dev.pollwatch.rebuild.pass.PollId;
import dev.pollwatch.rebuild.pass.SlowDelay;
import dev.pollwatch.rebuild.polls.ProcessView;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Stats;
import dev.pollwatch.summary.Stretch;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Symptom;
import dev.pollwatch.summary.Window;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Finds what slow scheduling delays waited for, first one by one and then for a whole window. */
final class DelayCauses {
    /**
     * Workers that poll for this share of the time, with this share of it on the CPU, are
     * overloaded.
     */
    private static final double SATURATED = 0.7;

    private DelayCauses() {}

    /** Why the delays of some tasks were slow, and in a few words, behind what. */
    record Explanation(Cause cause, Suspect suspect, String culprit) {}

    /**
     * Returns the polls that were in the way of a report's slow delays, with the time that each
     * cost whom. The other delays are added to their locations' windows.
     */
    static Map<PollId, Map<Victims, Long>> attribute(Pass stats, DetectorContext context) {
        Map<PollId, Map<Victims, Long>> culprits = new HashMap<>();
        if (stats.slowDelays.isEmpty()) {
            return culprits;
        }
        Map<Integer, NavigableMap<Long, PollEvidence>> byWorker = new TreeMap<>();
        stats.polls.stream()
                .filter(poll -> !poll.open())
                .forEach(
                        poll ->
                                byWorker.computeIfAbsent(poll.worker(), worker -> new TreeMap<>())
                                        .put(poll.startNs(), poll));
        Machine machine = context.machine();
        for (SlowDelay delay : stats.slowDelays) {
            Stretch time = delay.time();
            Window window = stats.windows.at(time.toNs() + delay.offsetNs(), context.settings());
            String location = context.view().location(delay.origin());
            PollEvidence culprit = culpritOf(delay, byWorker, context);
            boolean paused =
                    machine.pausedNs(time.fromNs(), time.toNs()) > time.lengthNs() / 2
                            || (culprit == null && machine.isInWakeOfPause(time.fromNs()));
            if (culprit != null && !paused) {
                culprits.computeIfAbsent(culprit.id(), id -> new LinkedHashMap<>())
                        .merge(
                                victims(window, location, wokeIt(culprit, delay)),
                                time.lengthNs(),
                                Long::sum);
            } else {
                boolean crowded =
                        Machine.explains(machine.longestWaitNear(time.toNs()), time.lengthNs());
                Measure sum =
                        paused
                                ? Measure.DELAY_IN_PAUSES_NS
                                : crowded
                                        ? Measure.DELAY_ON_CROWDED_HOST_NS
                                        : Measure.DELAY_BY_LOAD_NS;
                window.stats(Subject.location(location)).add(sum, time.lengthNs());
            }
        }
        return culprits;
    }

    /** Gives the cause that accounts for most of a location's slow delays in a closed window. */
    static Explanation judge(
            Window window,
            Subject location,
            Stats stats,
            LongPolls longPolls,
            DetectorContext context) {
        int worker = Objects.requireNonNull(stats.cases(Symptom.SCHEDULING_DELAY)).worst().worker();
        String runtime = ProcessView.nameOrNull(context.view().runtimeOf(worker));
        Votes<Cause> causes = new Votes<>();
        causes.add(Cause.LOAD, stats.get(Measure.DELAY_BY_LOAD_NS) + 1);
        causes.add(Cause.MACHINE, stats.get(Measure.DELAY_IN_PAUSES_NS));
        causes.add(
                isSaturated(window, runtime) ? Cause.LOAD : Cause.MACHINE,
                stats.get(Measure.DELAY_ON_CROWDED_HOST_NS));

        Votes<Culprit> culprits = new Votes<>();
        Map<Culprit, List<WatchedPoll>> polls = new HashMap<>();
        for (boolean byWaker : new boolean[] {true, false}) {
            Victims victims = victims(window, location.name(), byWaker);
            longPolls
                    .culpritsOf(victims, context)
                    .forEach(
                            (one, why) -> {
                                long delayedNs = one.delayedNs.getOrDefault(victims, 0L);
                                causes.add(
                                        why.blame() == Blame.MACHINE
                                                ? Cause.MACHINE
                                                : Cause.LONG_POLLS,
                                        delayedNs);
                                if (why.blame() != Blame.MACHINE) {
                                    Culprit culprit =
                                            new Culprit(
                                                    byWaker,
                                                    why,
                                                    context.view().location(one.poll.origin()),
                                                    one.poll.route());
                                    culprits.add(culprit, delayedNs);
                                    polls.computeIfAbsent(culprit, unseen -> new ArrayList<>())
                                            .add(one);
                                }
                            });
        }
        Culprit culprit = culprits.winner();
        if (causes.winner() == Cause.MACHINE) {
            return new Explanation(Cause.MACHINE, Suspect.NONE, "");
        } else if (causes.winner() == Cause.LOAD || culprit == null) {
            String busiest = busiestLocation(window);
            return new Explanation(
                    Cause.LOAD,
                    Suspect.NONE.withCulprit(busiest),
                    busiest == null ? "" : "from " + DetectorContext.tasksFrom(busiest));
        }
        Suspect suspect =
                PollFindings.suspectOf(polls.getOrDefault(culprit, List.of()), null, context)
                        .withCulprit(culprit.location);
        return new Explanation(
                culprit.isWaker
                        ? Cause.WAKER
                        : culprit.why == Cause.UNKNOWN ? Cause.UNKNOWN : Cause.LONG_POLLS,
                suspect,
                "from "
                        + DetectorContext.tasksFrom(culprit.location)
                        + suspect.inRoute()
                        + (suspect.path() == null ? "" : "," + suspect.inFunction()));
    }

    private record Culprit(
            boolean isWaker, Cause why, @Nullable String location, @Nullable String route) {}

    private static Victims victims(Window window, @Nullable String location, boolean byWaker) {
        return new Victims(window.startNs(), Objects.toString(location, ""), byWaker);
    }

    /**
     * The poll that was most in the way: the waker's, or one on the worker that the task ran on in
     * the end, or any if most workers were held.
     */
    private static @Nullable PollEvidence culpritOf(
            SlowDelay delay,
            Map<Integer, NavigableMap<Long, PollEvidence>> byWorker,
            DetectorContext context) {
        Stretch time = delay.time();
        long enoughNs =
                Math.min(time.lengthNs() / 2, context.thresholds().whole(Threshold.LONG_POLL));
        ToLongFunction<PollEvidence> overlap = poll -> poll.overlapNs(time.fromNs(), time.toNs());
        String runtime = context.view().runtimeOf(delay.worker());
        List<PollEvidence> holding = new ArrayList<>();
        byWorker.forEach(
                (worker, polls) -> {
                    if (context.view().runtimeOf(worker).equals(runtime)) {
                        long firstNs =
                                Objects.requireNonNullElse(
                                        polls.floorKey(time.fromNs()), time.fromNs());
                        polls.subMap(firstNs, time.toNs()).values().stream()
                                .max(Comparator.comparingLong(overlap))
                                .filter(poll -> overlap.applyAsLong(poll) >= enoughNs)
                                .ifPresent(holding::add);
                    }
                });
        boolean mostHeld =
                2L * holding.size()
                        >= Collections.frequency(context.view().runtimes().values(), runtime);
        return holding.stream()
                .filter(poll -> mostHeld || poll.worker() == delay.worker() || wokeIt(poll, delay))
                .max(
                        Comparator.comparing((PollEvidence poll) -> wokeIt(poll, delay))
                                .thenComparing(poll -> poll.worker() == delay.worker())
                                .thenComparingLong(overlap))
                .orElse(null);
    }

    private static boolean wokeIt(PollEvidence poll, SlowDelay delay) {
        return delay.waker() != 0
                && Objects.equals(poll.task(), delay.waker())
                && poll.startNs() <= delay.time().fromNs();
    }

    /**
     * Whether a runtime's workers were full. They then use up the cores themselves, so other
     * threads' waits for a CPU are no sign of a crowded host.
     */
    private static boolean isSaturated(Window window, @Nullable String runtime) {
        Stats workers = new Stats();
        window.workersOf(runtime).values().forEach(workers::merge);
        return workers.get(Measure.BUSY_NS) >= SATURATED * workers.get(Measure.OBSERVED_NS)
                && workers.get(Measure.ACTIVE_CPU_NS)
                        >= SATURATED * workers.get(Measure.ACTIVE_WALL_NS);
    }

    private static @Nullable String busiestLocation(Window window) {
        Votes<String> locations = new Votes<>();
        window.forEach(
                Subject.Type.LOCATION,
                (location, stats) -> locations.add(location.name(), stats.get(Measure.BUSY_NS)));
        return locations.majority();
    }
}
