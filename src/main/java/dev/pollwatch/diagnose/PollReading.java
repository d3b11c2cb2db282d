package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.diagnose.evidence.Machine;
import dev.pollwatch.rebuild.pass.WorkerActivity;
import dev.pollwatch.summary.StackCounts;
import dev.pollwatch.trace.StackTag;
import dev.pollwatch.trace.stack.CallPath;
import dev.pollwatch.trace.stack.CallStack;
import dev.pollwatch.trace.stack.OwnCode;
import dev.pollwatch.trace.stack.Wait;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/**
 * What one poll's own evidence says about why it was long.
 *
 * @param stacks those that show where its time went
 * @param doubt what is left open, which only other polls like it can settle
 */
record PollReading(Cause cause, Doubt doubt, Wait waitsFor, Map<StackTag, Long> stacks) {
    /** Half, less what sampling at a fixed rate may miss. */
    private static final double MOST = 0.4;

    /** A poll that ran for this much of the threshold of a long one is as good as long. */
    private static final double NEARLY = 0.75;

    /** With fewer samples to expect than this, having none proves nothing. */
    private static final int LEAST_EXPECTED_SAMPLES = 2;

    /** No scheduler leaves one thread waiting this long while it runs the others on time. */
    private static final long BEYOND_PREEMPTION_NS = 250_000_000;

    private static final long BEYOND_DOUBT_NS = 1_000_000_000;

    /** Why the cause may be wrong. */
    enum Doubt {
        NONE,
        /** The thread's CPU clock ran, but it also does while a hypervisor has the CPU. */
        CLOCK_ALONE,
        /**
         * It looks the same as a preemption, though nothing shows that the host was short of CPU.
         */
        LIKE_PREEMPTION,
        /** The same, at a time when other threads did wait for a CPU. */
        CROWDED_HOST,
        /** Nothing was measured that could tell. */
        NO_EVIDENCE
    }

    static PollReading of(WatchedPoll one, long untilNs, DetectorContext context) {
        return new Reader(one, untilNs, context).read();
    }

    /** Whether it stopped in a named call that can block. Preemptions seldom recur there. */
    boolean isInNamedCall() {
        return waitsFor != Wait.NONE
                && stacks.keySet().stream().anyMatch(stack -> stack.calls().leaf() != null);
    }

    /**
     * The own code that its stacks point at. CPU samples fall anywhere in a slow call and share
     * only its {@linkplain CallPath#entry entry}, while a wait has one exact place.
     */
    Votes<String> entries(OwnCode own) {
        Votes<String> entries = new Votes<>();
        stacks.forEach(
                (stack, weight) -> {
                    CallPath path = own.pathOf(stack.calls());
                    if (path != null) {
                        entries.add(
                                cause == Cause.OFF_CPU ? path.function() : path.entry(), weight);
                    }
                });
        return entries;
    }

    /** Its cause if no polls like it turn up. */
    Cause causeIfAlone() {
        return switch (doubt) {
            case NONE -> cause;
            case CROWDED_HOST -> Cause.PREEMPTED;
            case CLOCK_ALONE, LIKE_PREEMPTION, NO_EVIDENCE -> Cause.UNKNOWN;
        };
    }

    private static final class Reader {
        private final WatchedPoll one;
        private final DetectorContext context;
        private final StackCounts stacks;
        private final long durationNs;

        /** Its time less the pauses of the whole process. */
        private final long ownNs;

        /** The CPU time that would make it a long poll of the code's making. */
        private final long computingNs;

        // What the thread's CPU clock allows. It is read only at parks and unparks.
        private final long leastCpuNs;
        private final long mostCpuNs;

        /** Zero if no CPU samples of this worker can be expected. */
        private final long samplePeriodNs;

        Reader(WatchedPoll one, long untilNs, DetectorContext context) {
            this.one = one;
            this.context = context;
            stacks = one.poll.stacks();
            durationNs = untilNs - one.poll.startNs();
            ownNs = durationNs - one.pausedNs;
            long longPollNs = context.thresholds().whole(Threshold.LONG_POLL);
            computingNs = (long) Math.max(MOST * ownNs, NEARLY * Math.min(longPollNs, ownNs));
            WorkerActivity.Period period = one.period;
            mostCpuNs = period == null ? durationNs : period.cpuNs();
            leastCpuNs =
                    period == null
                            ? 0
                            : durationNs - (period.toNs() - period.fromNs() - period.cpuNs());
            boolean sampled =
                    !stacks.isEmpty() || context.coverage().seesSamplesOf(one.poll.worker());
            samplePeriodNs = sampled ? context.view().cpuSamplePeriodNs() : 0;
        }

        PollReading read() {
            if (wasPaused()) {
                return new PollReading(Cause.PAUSED, Doubt.NONE, Wait.NONE, Map.of());
            }
            boolean clockRan = leastCpuNs >= computingNs;
            Map<StackTag, Long> provenWaits = switches(CallStack::isProvenWait);
            if (isMost(provenWaits) && leastCpuNs < ownNs / 2) {
                return offCpu(Doubt.NONE, provenWaits);
            } else if (clockRan
                    || (mostCpuNs >= computingNs
                            && stacks.cpuSamples() * samplePeriodNs >= computingNs)) {
                return new PollReading(
                        Cause.CPU, doubtOfComputing(clockRan), Wait.NONE, stacks.running());
            }
            Map<StackTag, Long> calls = switches(stack -> stack.waitsFor() != Wait.NONE);
            if (isMost(calls)) {
                return offCpu(doubtOfWait(Collections.max(calls.values())), calls);
            }
            boolean seenOffCpu =
                    mostCpuNs < computingNs
                            || (samplePeriodNs > 0
                                    && ownNs >= LEAST_EXPECTED_SAMPLES * samplePeriodNs);
            if (!seenOffCpu && samplePeriodNs == 0) {
                return new PollReading(
                        Cause.UNKNOWN, Doubt.NO_EVIDENCE, Wait.NONE, stacks.running());
            }
            Map<StackTag, Long> preemptions = switches(stack -> stack.waitsFor() == Wait.NONE);
            if (isMost(preemptions)) {
                long longestNs = Collections.max(preemptions.values());
                return doubtOfWait(longestNs) == Doubt.NONE
                        ? offCpu(Doubt.NONE, preemptions)
                        : new PollReading(
                                Cause.PREEMPTED,
                                Doubt.NONE,
                                Wait.NONE,
                                mayHaveComputed() ? stacks.running() : Map.of());
            }
            return new PollReading(
                    seenOffCpu ? Cause.OFF_CPU : Cause.UNKNOWN,
                    doubtOfWait(ownNs),
                    Wait.NONE,
                    Map.of());
        }

        /** Whether it may have been long even with the CPU to itself. */
        private boolean mayHaveComputed() {
            return stacks.cpuSamples() > 0
                    && mostCpuNs >= NEARLY * context.thresholds().whole(Threshold.LONG_POLL);
        }

        private boolean wasPaused() {
            Thresholds thresholds = context.thresholds();
            long longPollNs = thresholds.whole(Threshold.LONG_POLL);
            return one.pausedNs > 0
                    && ownNs < thresholds.whole(Threshold.STUCK_WORKER)
                    && (one.pausedNs >= ownNs || (durationNs >= longPollNs && ownNs < longPollNs));
        }

        /** A single CPU sample proves little, as it can land in a poll that hardly ran. */
        private Doubt doubtOfComputing(boolean clockRan) {
            boolean crowded = Machine.explains(one.machineWaitNs, ownNs);
            if (stacks.cpuSamples() >= (crowded && !clockRan ? 3 : 2)
                    || ownNs >= BEYOND_PREEMPTION_NS) {
                return Doubt.NONE;
            } else if (!clockRan) {
                return doubtOfWait(ownNs);
            }
            boolean borneOut = stacks.cpuSamples() > 0 || samplePeriodNs == 0;
            return borneOut && !crowded ? Doubt.NONE : Doubt.CLOCK_ALONE;
        }

        private Doubt doubtOfWait(long waitNs) {
            if (waitNs >= BEYOND_DOUBT_NS) {
                return Doubt.NONE;
            } else if (Machine.explains(one.machineWaitNs, waitNs)) {
                return Doubt.CROWDED_HOST;
            }
            return waitNs >= BEYOND_PREEMPTION_NS ? Doubt.NONE : Doubt.LIKE_PREEMPTION;
        }

        private Map<StackTag, Long> switches(Predicate<CallStack> test) {
            Map<StackTag, Long> picked = new LinkedHashMap<>(stacks.switchedNs());
            picked.keySet().removeIf(stack -> !test.test(stack.calls()));
            return picked;
        }

        private boolean isMost(Map<StackTag, Long> switches) {
            return !switches.isEmpty()
                    && switches.values().stream().mapToLong(Long::longValue).sum() >= MOST * ownNs;
        }

        private static PollReading offCpu(Doubt doubt, Map<StackTag, Long> switches) {
            Votes<Wait> waits = new Votes<>();
            switches.forEach((stack, ns) -> waits.add(stack.calls().waitsFor(), ns));
            return new PollReading(
                    Cause.OFF_CPU, doubt, Objects.requireNonNull(waits.winner()), switches);
        }
    }
}
