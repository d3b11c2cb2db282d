package dev.pollwatch.diagnose;

import dev.pollwatch.trace.stack.CallPath;
import dev.pollwatch.trace.stack.Wait;
import java.util.List;

/** What each {@link Cause} means and what to try, for the messages of {@link Kind}. */
final class Advice {
    private static final String CHECK_HOST =
            "Check the CPU limit (nr_throttled in cpu.stat), steal time and the host's other programs.";

    private static final String RELEASE_LOCK =
            " That was probably under a lock, which other polls waited for: do it before taking the lock, or after releasing it.";

    private Advice() {}

    /** For one poll or several with the same cause and code. */
    static String onPolls(
            Cause cause,
            PollReading reading,
            Suspect suspect,
            List<WatchedPoll> polls,
            DetectorContext context) {
        String subject = polls.size() == 1 ? "It was " : "They were ";
        return switch (cause) {
            case CPU ->
                    subject
                            + "computing"
                            + suspect.inFunction()
                            + beneath(suspect, ", mostly inside ")
                            + "."
                            + unnamed(suspect, reading)
                            + (heldLock(polls)
                                    ? RELEASE_LOCK
                                    : " Move that to spawn_blocking or a thread pool, or cut it up with yield_now.");
            case OFF_CPU ->
                    subject
                            + blocked(reading, suspect)
                            + (reading.waitsFor() != Wait.LOCK && heldLock(polls)
                                    ? RELEASE_LOCK
                                    : cureForWait(reading));
            case PREEMPTED ->
                    subject
                            + "preempted: the kernel gave the CPU to something else, so no function is to blame. "
                            + CHECK_HOST;
            case PAUSED ->
                    "The whole process stood still meanwhile, so no function is to blame. "
                            + CHECK_HOST;
            default -> unknown(reading, context);
        };
    }

    static String onDelays(Cause cause, String culprit) {
        return switch (cause) {
            case WAKER ->
                    "They sat behind the polls that woke them, "
                            + culprit
                            + ". Tokio queues a woken task on its waker's worker, "
                            + "so more workers will not help: yield after the wake, or move the rest of that poll to spawn_blocking.";
            case LONG_POLLS, UNKNOWN ->
                    "The workers were held meanwhile by polls "
                            + culprit
                            + ". Shorten those polls.";
            case MACHINE ->
                    "The process was paused or kept from the CPU meanwhile, so more workers will not help. "
                            + CHECK_HOST;
            default ->
                    "There was more ready work than workers"
                            + (culprit.isEmpty() ? "" : ", most of it " + culprit)
                            + ". Add workers or hosts, shed load, or spread the bursts.";
        };
    }

    static String onContention(Cause cause, Suspect suspect) {
        return switch (cause) {
            case BLOCKED ->
                    "It was in many short blocking calls"
                            + (suspect.path() == null
                                    ? ""
                                    : ", most of them" + suspect.inFunction())
                            + ". Use their async forms; profile --source sched shows them all.";
            case PREEMPTED -> "It was preempted or throttled. " + CHECK_HOST;
            default ->
                    "Without context-switch samples the trace cannot tell blocking calls from preemption. "
                            + CHECK_HOST;
        };
    }

    static String onPauses(Cause cause) {
        return cause == Cause.LONG_PAUSE
                ? "No code of the service is to blame: look for a stop signal, a debugger, a frozen container, a VM migration or swapping."
                : "That is how a CPU quota or a crowded host looks, and no code of the service is to blame. "
                        + CHECK_HOST;
    }

    static String onMemory(Suspect suspect, boolean heapIsSampled) {
        if (suspect.path() != null) {
            return "What is allocated"
                    + suspect.inFunction()
                    + suspect.inRoute()
                    + " is not freed: bound what keeps it, or give it an eviction.";
        }
        return heapIsSampled
                ? "No one function accounts for it: see profile --source heap, and consider fragmentation or a C library."
                : "Switch on dial9's memory profiling, with track_liveset, to see what allocates it.";
    }

    private static String blocked(PollReading reading, Suspect suspect) {
        String where =
                suspect.inFunction()
                        + beneath(suspect, ", inside ")
                        + (suspect.leaf() == null ? "" : ", at " + suspect.leaf())
                        + ".";
        return switch (reading.waitsFor()) {
            case SLEEP, OTHER -> "blocked" + where + unnamed(suspect, reading);
            case LOCK -> "waiting for a lock" + where;
            case OUTPUT -> "blocked writing a log" + where;
            case NONE ->
                    "off the CPU"
                            + suspect.inFunction()
                            + ", for too long or too often in one place to be preemption.";
        };
    }

    private static String cureForWait(PollReading reading) {
        return switch (reading.waitsFor()) {
            case SLEEP -> " Await tokio::time::sleep instead, or move the call to spawn_blocking.";
            case LOCK ->
                    " Shorten what its holder does under it, or use an async lock; spawn_blocking would only move the wait.";
            case OUTPUT ->
                    " Its reader is too slow: log less, or through a non-blocking writer such as tracing-appender's.";
            case OTHER -> " Use the call's async form, or move it to spawn_blocking.";
            case NONE ->
                    reading.stacks().isEmpty()
                            ? " Look for a blocking call or a lock there; dial9's context-switch samples would name it."
                            : " Look for a blocking call or page faults there.";
        };
    }

    /** One poll in eight is enough, since often nobody wants the lock while it is held. */
    private static boolean heldLock(List<WatchedPoll> polls) {
        return 8 * polls.stream().filter(one -> one.releasedLock).count() >= polls.size();
    }

    private static String unknown(PollReading reading, DetectorContext context) {
        if (reading.doubt() != PollReading.Doubt.NO_EVIDENCE) {
            return "The trace cannot tell whether the code or the machine did that; look again if it recurs.";
        }
        return context.view().cpuSamplePeriodNs() == 0
                ? "The CPU profiler is off or failed to start, so the cause is unknown."
                : "The worker never parked, so no sample can be tied to it and the cause is unknown.";
    }

    private static String beneath(Suspect suspect, String lead) {
        CallPath path = suspect.path();
        return path == null || path.beneath() == null ? "" : lead + path.beneath();
    }

    private static String unnamed(Suspect suspect, PollReading reading) {
        if (suspect.path() != null) {
            return "";
        } else if (reading.stacks().isEmpty()) {
            return " No sample shows where.";
        }
        return reading.stacks().keySet().stream().allMatch(stack -> stack.calls().hasSymbols())
                ? " No stack reaches the service's own code."
                : " The binary has no symbols to name the function.";
    }
}
