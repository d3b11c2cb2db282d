package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.Finding.Harm;
import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.diagnose.evidence.Machine;
import dev.pollwatch.diagnose.evidence.QueueBacklogs.Queued;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.rebuild.pass.ReadyTasks;
import dev.pollwatch.rebuild.polls.ProcessView;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.Stretch;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Raises {@code tasks_never_ran}: a runtime starts no poll, though it has ready tasks and no worker
 * is held.
 */
final class NeverRan {
    private static final int VERSION = 1;

    /** What rows have said so far about each runtime's latest such stretch. */
    private final Map<String, Stretch> reported = new TreeMap<>();

    /** Tasks that were left waiting. Their number is 0 where it is not known. */
    private record Waiting(Stretch time, long tasks) {}

    void judge(Pass stats, List<Queued> backlogs, LongPolls longPolls, DetectorContext context) {
        long leastNs = context.thresholds().whole(Threshold.NEVER_RAN);
        Set<String> runtimes = new TreeSet<>(context.view().runtimes().values());
        if (runtimes.isEmpty()) {
            backlogs.forEach(queued -> runtimes.add(queued.runtime()));
        }
        for (String runtime : runtimes) {
            List<Queued> own =
                    backlogs.stream().filter(queued -> queued.runtime().equals(runtime)).toList();
            for (Stretch gap : stats.gaps.of(runtime)) {
                if (gap.lengthNs() >= leastNs) {
                    long readyNs =
                            Math.min(
                                    stats.waits.index(runtime).firstCoveredFrom(gap.fromNs()),
                                    gap.toNs());
                    Stretch time =
                            new Stretch(
                                    readyNs,
                                    Math.max(
                                            readyNs,
                                            context.machine().heartbeat().aliveUntil(gap.toNs())));
                    raiseIfLong(
                            runtime,
                            longest(new Waiting(time, 0), own, gap),
                            0,
                            false,
                            longPolls,
                            context);
                }
            }
            if (context.round().closesSplit()) {
                judgeOngoing(
                        runtime,
                        own,
                        runtimes.size() == 1 ? stats.readyTasks : new ReadyTasks(),
                        longPolls,
                        context);
            }
        }
        if (context.round().breaks()) {
            reported.clear();
        }
    }

    private void judgeOngoing(
            String runtime,
            List<Queued> backlogs,
            ReadyTasks ready,
            LongPolls longPolls,
            DetectorContext context) {
        long untilNs = context.ongoingUntilNs(!backlogs.isEmpty());
        Stretch gap =
                new Stretch(context.progress().lastStartsNs().getOrDefault(runtime, 0L), untilNs);
        if (untilNs > gap.fromNs()) {
            long sinceNs = ready.areCertain() ? Math.min(ready.sinceNs(), untilNs) : untilNs;
            Waiting waiting =
                    longest(
                            new Waiting(new Stretch(sinceNs, untilNs), ready.count()),
                            backlogs,
                            gap);
            raiseIfLong(runtime, waiting, ready.origin(), true, longPolls, context);
        }
    }

    private static Waiting longest(Waiting seen, List<Queued> backlogs, Stretch gap) {
        Waiting longest = seen;
        for (Queued queued : backlogs) {
            Stretch time =
                    new Stretch(
                            Math.max(gap.fromNs(), queued.time().fromNs()),
                            Math.min(gap.toNs(), queued.time().toNs()));
            if (time.lengthNs() > longest.time.lengthNs()) {
                longest = new Waiting(time, queued.depth());
            }
        }
        return longest;
    }

    private void raiseIfLong(
            String runtime,
            Waiting waiting,
            int origin,
            boolean goesOn,
            LongPolls longPolls,
            DetectorContext context) {
        Stretch time = waiting.time;
        Machine machine = context.machine();
        if (time.lengthNs() - machine.pausedNs(time.fromNs(), time.toNs())
                        < context.thresholds().whole(Threshold.NEVER_RAN)
                || time.fromNs() < context.round().unsureUntilNs()
                || Machine.explains(machine.longestWaitNear(time.toNs()), time.lengthNs())
                || longPolls.holdsWorker(runtime, time, context)) {
            return;
        }
        Stretch before = reported.get(runtime);
        boolean isNew = before == null || before.toNs() < time.fromNs();
        Stretch whole = before == null || isNew ? time : new Stretch(before.fromNs(), time.toNs());
        long addedNs = before == null || isNew ? whole.lengthNs() : whole.toNs() - before.toNs();
        if (addedNs <= 0) {
            return;
        }
        reported.put(runtime, whole);
        Example example =
                Example.of(
                        whole.lengthNs(),
                        whole.fromNs(),
                        whole.toNs(),
                        Example.NO_WORKER,
                        context.round().offsetNs());
        String location = context.view().location(origin);
        context.finding(
                        Kind.TASKS_NEVER_RAN,
                        Severity.CRITICAL,
                        new Occurrences(
                                isNew ? 1 : 0,
                                whole.lengthNs(),
                                example.startNs(),
                                example.endNs(),
                                example))
                .subject(runtime)
                .runtime(ProcessView.nameOrNull(runtime))
                .location(location)
                .harm(new Harm(0, null, addedNs, whole.lengthNs()))
                .raise(
                        Map.of(
                                "tasks",
                                (waiting.tasks == 0
                                                ? "Ready tasks"
                                                : Human.count(waiting.tasks, "ready task"))
                                        + (location == null
                                                ? ""
                                                : ", the first from "
                                                        + DetectorContext.tasksFrom(location)
                                                        + ","),
                                "waited",
                                goesOn ? "still had not run after" : "did not run for"));
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.list(
                                reported.entrySet(),
                                (entry, to) -> entry.getValue().write(to.text(entry.getKey()))));
    }

    void restore(WireReader in) {
        in.restorePart(
                NeverRan.class,
                VERSION,
                version -> in.each(() -> reported.put(in.text(), Stretch.read(in))));
    }
}
