package dev.pollwatch.model;

import dev.pollwatch.model.RandomProgram.Task;
import dev.pollwatch.model.RandomProgram.Wait;
import dev.pollwatch.summary.Cause;
import java.util.HashMap;
import java.util.Map;

/** The rules for waits in their plainest form: it knows what the program did, keeps all of it, and recurses. */
final class WaitModel {
    /** The time by waiter, and then by cause. */
    final Map<Cause, Map<Cause, Long>> edges = new HashMap<>();

    /** The most tasks that a chain went through. */
    int longestChain;

    WaitModel(RandomProgram program) {
        for (Wait wait :
                program.tasks.stream().flatMap(task -> task.waits.stream()).toList()) {
            if (wait.toNs != 0 && (wait.span == null || wait.span.closed)) {
                Map<Cause, Long> causes = edges.computeIfAbsent(placeOf(wait), unseen -> new HashMap<>());
                if (wait.waker == null) {
                    causes.merge(placeOf(wait).as(wait.endedBy), wait.toNs - wait.fromNs, Long::sum);
                } else {
                    follow(wait.waker, wait.fromNs, wait.toNs, 1, causes);
                }
            }
        }
    }

    /** A task is where it last waited, unless it is waiting for another task. */
    private void follow(Task task, long fromNs, long toNs, int depth, Map<Cause, Long> causes) {
        if (fromNs >= toNs) {
            return;
        }
        longestChain = Math.max(longestChain, depth);
        Cause place = new Cause(Cause.Kind.TASK, task.location(), null, null);
        long sinceNs = fromNs;
        for (Wait wait : task.waits) {
            sinceNs = add(place, sinceNs, Math.min(toNs, wait.fromNs), causes);
            place = wait.fromNs < toNs ? placeOf(wait) : place;
            if (wait.waker != null && wait.fromNs < toNs) {
                follow(wait.waker, sinceNs, Math.min(toNs, wait.toNs), depth + 1, causes);
                sinceNs = Math.max(sinceNs, Math.min(toNs, wait.toNs));
            }
        }
        add(place, sinceNs, toNs, causes);
    }

    private static long add(Cause cause, long fromNs, long toNs, Map<Cause, Long> causes) {
        if (fromNs < toNs) {
            causes.merge(cause, toNs - fromNs, Long::sum);
        }
        return Math.max(fromNs, toNs);
    }

    private static Cause placeOf(Wait wait) {
        Cause task = new Cause(Cause.Kind.TASK, wait.task.location(), null, null);
        return wait.span == null ? task : task.in(wait.span.route, wait.span.step);
    }
}
