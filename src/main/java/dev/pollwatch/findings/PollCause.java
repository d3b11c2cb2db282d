package dev.pollwatch.findings;

import dev.pollwatch.stats.Occurrences;
import dev.pollwatch.stats.StackCounts;
import dev.pollwatch.trace.StackTag;
import org.jspecify.annotations.Nullable;

/** Why polls were long, as far as their samples tell, and what to try. */
record PollCause(String name, @Nullable StackTag stack, String explanation) {
    /** Half, less what sampling at a fixed rate may miss. */
    private static final double CPU_SHARE = 0.4;

    /** With fewer samples to expect than this, having none proves nothing. */
    private static final int LEAST_EXPECTED_SAMPLES = 2;

    private static final int RECURS_FROM = 3;

    static PollCause of(StackCounts stacks, Occurrences polls, DetectorContext context) {
        long periodNs = context.view().cpuSamplePeriodNs();
        if (periodNs == 0) {
            return unknown(
                    stacks,
                    "The CPU profiler is off, so the cause is unknown: switch it on in dial9.");
        } else if (stacks.isEmpty() && !context.coverage().seesSamplesOf(polls.worst().worker())) {
            return unknown(
                    stacks,
                    "The worker never parked, so no sample can be tied to it and the cause is unknown.");
        } else if (polls.sum() < LEAST_EXPECTED_SAMPLES * periodNs) {
            return unknown(
                    stacks,
                    "That is too short for the profiler to tell why; look again if it recurs.");
        } else if ((double) stacks.cpuSamples * periodNs >= CPU_SHARE * polls.sum()) {
            StackTag stack = stacks.commonest(true);
            return new PollCause(
                    "cpu",
                    stack,
                    "It was computing"
                            + in(stack)
                            + ". Move that to spawn_blocking or a thread pool, or cut it up with yield_now.");
        }
        StackTag stack = stacks.commonest(false);
        String explanation;
        if (stack != null && stack.blocks()) {
            explanation =
                    "It was blocked"
                            + in(stack)
                            + ". Move that call to spawn_blocking, or use its async form.";
        } else if (polls.count() >= RECURS_FROM) {
            explanation =
                    "It was off the CPU"
                            + in(stack)
                            + " again and again, so probably blocked. Move the call to spawn_blocking, or check for CPU throttling.";
        } else {
            explanation =
                    "It was off the CPU"
                            + in(stack)
                            + ", perhaps only preempted by the kernel. Check the host's load; if it recurs here, try spawn_blocking.";
        }
        return new PollCause("off_cpu", stack, explanation);
    }

    private static PollCause unknown(StackCounts stacks, String why) {
        StackTag stack = stacks.commonest(false);
        String seen =
                stack == null
                        ? ""
                        : stack.blocks()
                                ? "It waited" + in(stack) + ": try spawn_blocking for that call. "
                                : "It was sampled" + in(stack) + ". ";
        return new PollCause("unknown", stack, seen + why);
    }

    private static String in(@Nullable StackTag stack) {
        if (stack == null) {
            return "";
        }
        return " in "
                + stack.function()
                + (stack.caller() == null ? "" : " (from " + stack.caller() + ")");
    }
}
