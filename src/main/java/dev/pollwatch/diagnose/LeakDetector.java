package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.rebuild.pass.Namesake;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Window;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * Watches the floor of each runtime's alive tasks from window to window. A burst that drains leaves
 * the floor where it was. Recorders that do not count alive tasks are judged by spawns minus
 * terminations, which starts from zero wherever reading does.
 */
final class LeakDetector {
    private static final int VERSION = 2;
    private static final int RISES = 3;

    /** A step up at start-up, and then a creep, is no leak: the last rises must keep some pace. */
    private static final int LEAST_PACE_DIVISOR = 10;

    private static final String UNKNOWN_LOCATION = "";

    private final Map<String, Streak> streaks = new TreeMap<>();
    private final Map<Namesake, Long> fewestTasks = new LinkedHashMap<>();
    private long judgedUntilNs = Long.MIN_VALUE;
    private boolean countsAliveTasks;
    private long netSpawns;

    /** A run of windows in which the floor rose. */
    private static final class Streak {
        final Map<String, Long> netSpawnsByLocation = new TreeMap<>();
        long firstFloor;
        long floor;
        long rises;
        long lastRise;
        long riseBefore;

        Streak(long floor) {
            this.firstFloor = floor;
            this.floor = floor;
        }
    }

    void absorb(Pass stats) {
        stats.fewestTasks.forEach((runtime, tasks) -> fewestTasks.merge(runtime, tasks, Math::min));
    }

    void judge(Window window, DetectorContext context) {
        Map<Namesake, Long> namesakes = new LinkedHashMap<>(fewestTasks);
        namesakes.keySet().removeIf(one -> one.windowStartNs() != window.startNs());
        fewestTasks.keySet().removeIf(one -> one.windowStartNs() <= window.startNs());
        Map<String, Long> net = new TreeMap<>();
        window.forEach(
                Subject.Type.LOCATION,
                (location, stats) ->
                        net.put(
                                Objects.toString(location.name(), UNKNOWN_LOCATION),
                                stats.get(Measure.SPAWNS) - stats.get(Measure.TERMINATIONS)));
        // Tasks of the blocking pool terminate without a spawn, and would hide a leak.
        net.computeIfPresent(UNKNOWN_LOCATION, (unknown, count) -> Math.max(0, count));
        long netSpawnsBefore = netSpawns;
        netSpawns = Math.max(0, netSpawns + net.values().stream().mapToLong(Long::longValue).sum());
        if (window.startNs() < judgedUntilNs) {
            // A late part of a window has no floor of its own.
            return;
        }
        judgedUntilNs = window.endNs();
        window.forEach(
                Subject.Type.RUNTIME,
                (runtime, stats) -> {
                    Long floor = stats.value(Measure.MIN_ALIVE_TASKS);
                    countsAliveTasks |= floor != null;
                    if (floor != null
                            && namesakes.keySet().stream()
                                    .noneMatch(
                                            one ->
                                                    Subject.runtime(one.runtime())
                                                            .equals(runtime))) {
                        follow(runtime, "", floor, net, window, context);
                    }
                });
        namesakes.forEach(
                (one, floor) ->
                        follow(
                                Subject.runtime(one.runtime()),
                                "#" + (one.position() + 1),
                                floor,
                                net,
                                window,
                                context));
        if (!countsAliveTasks) {
            follow(Subject.PROCESS, "", Math.min(netSpawnsBefore, netSpawns), net, window, context);
        }
    }

    private void follow(
            Subject subject,
            String position,
            long floor,
            Map<String, Long> net,
            Window window,
            DetectorContext context) {
        String name = subject.type() + Objects.toString(subject.name(), "") + position;
        Streak streak = streaks.get(name);
        if (streak == null || floor <= streak.floor) {
            streak = new Streak(floor);
            streaks.put(name, streak);
        } else if (leaksAfterRising(streak, floor, context)) {
            raise(subject, position, streak, window, context);
        }
        // What a window spawns shows in the next one's floor.
        Map<String, Long> sums = streak.netSpawnsByLocation;
        net.forEach((location, count) -> sums.merge(location, count, Long::sum));
    }

    private static boolean leaksAfterRising(Streak streak, long floor, DetectorContext context) {
        streak.riseBefore = streak.lastRise;
        streak.lastRise = floor - streak.floor;
        streak.floor = floor;
        streak.rises++;

        long risen = floor - streak.firstFloor;
        boolean keepsPace =
                Math.min(streak.lastRise, streak.riseBefore) * streak.rises * LEAST_PACE_DIVISOR
                        >= risen;
        return streak.rises >= RISES
                && risen >= streak.firstFloor
                && risen >= context.thresholds().whole(Threshold.LEAK_TASKS)
                && keepsPace;
    }

    private void raise(
            Subject subject,
            String position,
            Streak streak,
            Window window,
            DetectorContext context) {
        String location =
                streak.netSpawnsByLocation.entrySet().stream()
                        .filter(net -> net.getValue() > 0 && !net.getKey().equals(UNKNOWN_LOCATION))
                        .max(Map.Entry.comparingByValue())
                        .map(Map.Entry::getKey)
                        .orElse(null);
        String what =
                countsAliveTasks
                        ? "The fewest tasks alive in "
                                + (subject.name() == null && position.isEmpty()
                                        ? "the runtime"
                                        : FindingBuilder.subjectOf(
                                                        "runtime", subject.name(), position)
                                                .strip())
                        : "The excess of spawns over terminations";
        String who =
                location == null
                        ? "Switch on dial9's task tracking to see where they are spawned."
                        : "Tasks from "
                                + DetectorContext.tasksFrom(location)
                                + " start and do not finish: give them a timeout, or abort them when their owner goes.";
        Example example =
                new Example(
                        streak.floor,
                        window.startNs(),
                        window.endNs(),
                        Example.NO_WORKER,
                        null,
                        0,
                        null);
        long beganNs = window.startNs() - streak.rises * window.lengthNs();
        context.finding(
                        Kind.TASK_LEAK,
                        Severity.WARNING,
                        new Occurrences(1, streak.floor, beganNs, window.endNs(), example))
                .subject(Objects.toString(subject.name(), "") + position)
                .runtime(subject.name())
                .location(location)
                .raise(
                        Map.of(
                                "what",
                                what,
                                "first",
                                Human.count(streak.firstFloor),
                                "last",
                                Human.count(streak.floor),
                                "windows",
                                Human.count(streak.rises, "window"),
                                "who",
                                who));
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    fields.i64(judgedUntilNs)
                            .flag(countsAliveTasks)
                            .i64(netSpawns)
                            .list(
                                    streaks.entrySet(),
                                    (entry, to) -> {
                                        Streak streak = entry.getValue();
                                        to.text(entry.getKey())
                                                .i64(streak.firstFloor)
                                                .i64(streak.floor)
                                                .i64(streak.rises)
                                                .i64(streak.lastRise)
                                                .i64(streak.riseBefore)
                                                .countMap(streak.netSpawnsByLocation);
                                    });
                    fields.list(
                            fewestTasks.entrySet(),
                            (fewest, to) -> {
                                Namesake one = fewest.getKey();
                                to.i64(one.windowStartNs())
                                        .text(one.runtime())
                                        .i32(one.position())
                                        .i64(fewest.getValue());
                            });
                });
    }

    void restore(WireReader in) {
        in.restorePart(
                LeakDetector.class,
                VERSION,
                version -> {
                    judgedUntilNs = in.i64();
                    countsAliveTasks = in.flag();
                    netSpawns = in.i64();
                    in.each(
                            () -> {
                                String name = in.text();
                                Streak streak = new Streak(in.i64());
                                streak.floor = in.i64();
                                streak.rises = in.i64();
                                streak.lastRise = in.i64();
                                streak.riseBefore = in.i64();
                                streak.netSpawnsByLocation.putAll(in.countMap());
                                streaks.put(name, streak);
                            });
                    if (version > 1) {
                        in.each(
                                () ->
                                        fewestTasks.put(
                                                new Namesake(in.i64(), in.text(), in.i32()),
                                                in.i64()));
                    }
                });
    }
}
