package dev.pollwatch.summary;

import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.text.Human;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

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

    public static List<BlindSpot> in(Totals totals) {
        return Stream.of(
                        segments(totals),
                        polls(totals),
                        delays(totals),
                        cpuProfile(totals),
                        switchProfile(totals),
                        kernelWaits(totals),
                        spawns(totals))
                .flatMap(Optional::stream)
                .toList();
    }

    private static Optional<BlindSpot> segments(Totals totals) {
        long missing = totals.segments(SegmentStatus.MISSING);
        return when(
                missing > 0,
                "missing_segments",
                "what happened in " + Human.count(missing, "missing segment"),
                "check the host's disk budget and upload errors, and read again once they are there");
    }

    private static Optional<BlindSpot> polls(Totals totals) {
        return when(
                totals.count(Totals.OWN_SPAWNS_ONLY) > 0,
                "polls",
                "the polls of tasks that dial9 did not spawn",
                "build with --cfg tokio_unstable");
    }

    private static Optional<BlindSpot> delays(Totals totals) {
        long polls = totals.polls();
        long measured = totals.measuredPolls();
        long unwoken = totals.count("uninstrumented_polls");
        return when(
                measured < ENOUGH_DELAYS * polls,
                "scheduling_delay",
                "the scheduling delay of "
                        + Human.count(polls - measured, "poll")
                        + " (coverage "
                        + Human.percent((double) measured, (double) polls)
                        + ")"
                        + (unwoken == 0
                                ? ""
                                : ", "
                                        + Human.count(unwoken)
                                        + " of them in tasks without wake events"),
                "spawn tasks with dial9::spawn, or build with dial9's schedule-latency feature");
    }

    private static Optional<BlindSpot> cpuProfile(Totals totals) {
        long without = totals.processesWithoutProfiler();
        return when(
                without > 0,
                "cpu_profile",
                "what code ran, as the CPU profiler is off"
                        + (totals.processes() == 1
                                ? ""
                                : " in "
                                        + Human.count(without)
                                        + " of "
                                        + Human.count(totals.processes(), "process")),
                "build with dial9's cpu-profiling feature, and set DIAL9_CPU_PROFILE_ENABLED=true");
    }

    private static Optional<BlindSpot> switchProfile(Totals totals) {
        return when(
                totals.count(Totals.NO_SWITCH_SAMPLES) > 0,
                "sched_profile",
                "where polls block, as context switches are not sampled",
                "set DIAL9_SCHEDULE_PROFILE_ENABLED=true, with kernel.perf_event_paranoid at 1 or less");
    }

    private static Optional<BlindSpot> kernelWaits(Totals totals) {
        long unparks = totals.count("unparks");
        long readings = totals.count("kernel_wait_readings");
        long rate = totals.count(Totals.KERNEL_WAIT_RATE);
        return when(
                readings < unparks || rate > 1,
                "kernel_waits",
                "kernel waits"
                        + (rate > 1
                                ? ", but for one park in " + Human.count(rate)
                                : " at some parks")
                        + (unparks == 0
                                ? ""
                                : " (coverage "
                                        + Human.percent((double) readings, (double) unparks)
                                        + ")"),
                "set DIAL9_SCHED_WAIT_SAMPLE_RATE=1");
    }

    private static Optional<BlindSpot> spawns(Totals totals) {
        return when(
                totals.polls() > 0 && totals.count("spawns") == 0,
                "spawns",
                "where tasks start and end, as no spawn was recorded",
                "set DIAL9_TASK_TRACKING_ENABLED=true");
    }

    private static Optional<BlindSpot> when(
            boolean holds, String name, String what, String remedy) {
        return holds ? Optional.of(new BlindSpot(name, what, remedy)) : Optional.empty();
    }
}
