package dev.pollwatch.assess;

import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.text.Human;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Something that the traces could not show, so that silence about it is no result.
 *
 * @param name for programs
 * @param what for people
 * @param remedy how to switch it on
 */
public record BlindSpot(String name, String what, String remedy) {
    /** A few polls at the start of any recording have no wake before them. */
    private static final double ENOUGH_DELAYS = 0.99;

    /** Code without frame pointers, such as glibc's, cuts some stacks short in any build. */
    private static final double MOSTLY_SHALLOW = 0.8;

    private static final double MOSTLY_UNNAMED = 0.5;

    static List<BlindSpot> in(Coverage coverage, boolean hasRequests) {
        List<BlindSpot> spots = new ArrayList<>();
        long missing = coverage.segments(SegmentStatus.MISSING);
        if (missing > 0) {
            spots.add(
                    new BlindSpot(
                            "missing_segments",
                            "what happened in " + Human.count(missing, "missing segment"),
                            "check the host's disk budget and upload errors, and read again once they are there"));
        }
        if (coverage.count(Coverage.OWN_SPAWNS_ONLY) > 0) {
            spots.add(
                    new BlindSpot(
                            "polls",
                            "the polls of tasks that dial9 did not spawn",
                            "build with --cfg tokio_unstable"));
        }
        if (coverage.measuredPolls() < ENOUGH_DELAYS * coverage.polls()) {
            spots.add(delays(coverage));
        }
        if (coverage.processesWithoutProfiler() > 0) {
            spots.add(cpuProfile(coverage));
        }
        long samples = coverage.count("cpu_samples");
        if (samples > 0 && coverage.anomalies("unsymbolized_samples") > MOSTLY_UNNAMED * samples) {
            spots.add(
                    new BlindSpot(
                            "symbols",
                            "which functions ran, as most stacks have no symbols",
                            "deploy a binary that is not stripped: set strip = false in Cargo's release profile"));
        }
        if (samples > 0 && coverage.anomalies("shallow_samples") > MOSTLY_SHALLOW * samples) {
            spots.add(
                    new BlindSpot(
                            "frame_pointers",
                            "who called the functions that ran, as most stacks are cut short",
                            "build with -C force-frame-pointers=yes"));
        }
        if (coverage.count(Coverage.NO_SWITCH_SAMPLES) > 0) {
            spots.add(switchProfile(coverage.startError("sched")));
        }
        if (coverage.count("kernel_wait_readings") < coverage.count("unparks")
                || coverage.count(Coverage.KERNEL_WAIT_RATE) > 1) {
            spots.add(kernelWaits(coverage));
        }
        if (coverage.polls() > 0 && coverage.count("spawns") == 0) {
            spots.add(
                    new BlindSpot(
                            "spawns",
                            "where tasks start and end, as no spawn was recorded",
                            "attach the runtime with task_tracking_enabled(true)"
                                    + orFromEnvironment("DIAL9_TASK_TRACKING_ENABLED")));
        }
        if (coverage.polls() > 0 && !hasRequests) {
            spots.add(
                    new BlindSpot(
                            "requests",
                            "routes and their steps, as no span was recorded",
                            "add dial9's tracing layer, and give each request a span with a route attribute"));
        }
        if (coverage.polls() > 0) {
            spots.add(
                    new BlindSpot(
                            "blocking_pool",
                            "the blocking pool, as dial9 records neither its queue nor when its tasks run",
                            "put a span around each spawn_blocking, so that a full pool shows as a step that waits"));
        }
        return spots;
    }

    private static BlindSpot delays(Coverage coverage) {
        long unwoken = coverage.count("uninstrumented_polls");
        return new BlindSpot(
                "scheduling_delay",
                "the scheduling delay of "
                        + Human.count(coverage.polls() - coverage.measuredPolls(), "poll")
                        + share(coverage.measuredPolls(), coverage.polls())
                        + (unwoken == 0
                                ? ""
                                : ", "
                                        + Human.count(unwoken)
                                        + " of them in tasks without wake events"),
                "spawn tasks with dial9::spawn, or build with dial9's schedule-latency feature and Tokio 1.54 or newer");
    }

    private static BlindSpot cpuProfile(Coverage coverage) {
        String error = coverage.startError("cpu");
        String where =
                coverage.processes() == 1
                        ? ""
                        : " in "
                                + Human.count(coverage.processesWithoutProfiler())
                                + " of "
                                + Human.count(coverage.processes(), "process");
        return error == null
                ? new BlindSpot(
                        "cpu_profile",
                        "what code ran, as the CPU profiler is off" + where,
                        "build with dial9's cpu-profiling feature and -C force-frame-pointers=yes, and call with_cpu_profiling"
                                + orFromEnvironment("DIAL9_CPU_PROFILE_ENABLED"))
                : new BlindSpot(
                        "cpu_profile",
                        "what code ran" + where + ", as the CPU profiler failed to start: " + error,
                        "it needs perf_event_open, with kernel.perf_event_paranoid at 2 or less");
    }

    private static BlindSpot switchProfile(@Nullable String error) {
        String needs = "it needs perf_event_open, with kernel.perf_event_paranoid at 1 or less";
        return error == null
                ? new BlindSpot(
                        "sched_profile",
                        "where polls block, as context switches are not sampled",
                        "call with_sched_events"
                                + orFromEnvironment("DIAL9_SCHEDULE_PROFILE_ENABLED")
                                + "; "
                                + needs)
                : new BlindSpot(
                        "sched_profile",
                        "where polls block, as the sampling of context switches failed to start: "
                                + error,
                        needs);
    }

    private static BlindSpot kernelWaits(Coverage coverage) {
        long rate = coverage.count(Coverage.KERNEL_WAIT_RATE);
        return new BlindSpot(
                "kernel_waits",
                "kernel waits"
                        + (rate > 1
                                ? ", but for one park in " + Human.count(rate)
                                : " at some parks")
                        + share(coverage.count("kernel_wait_readings"), coverage.count("unparks")),
                "set DIAL9_SCHED_WAIT_SAMPLE_RATE=1");
    }

    private static String share(long part, long whole) {
        return whole == 0 ? "" : " (coverage " + Human.percent((double) part, (double) whole) + ")";
    }

    /** A recorder that is built in code does not read these variables. */
    private static String orFromEnvironment(String variable) {
        return " (under recorder_from_env, set " + variable + "=true)";
    }
}
