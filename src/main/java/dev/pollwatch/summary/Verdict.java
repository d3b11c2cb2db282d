package dev.pollwatch.summary;

import dev.pollwatch.findings.Finding;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.table.Row;
import dev.pollwatch.text.Human;
import dev.pollwatch.trace.StackTag;
import java.util.Locale;

/** The answer to "is Tokio the problem?" for one process. */
public record Verdict(Level level, String headline) {
    /** From worst to best. */
    public enum Level {
        CRITICAL,
        WARNING,
        UNKNOWN,
        HEALTHY;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    static Verdict of(Problems problems, Totals totals) {
        for (Row problem : problems.ranked()) {
            Finding.Severity severity = Problems.severity(problem);
            if (severity != Finding.Severity.INFO
                    && Problems.kind(problem) != Finding.Kind.INCOMPLETE_DATA) {
                return new Verdict(
                        severity == Finding.Severity.CRITICAL ? Level.CRITICAL : Level.WARNING,
                        headline(problem));
            }
        }
        if (totals.polls() == 0) {
            return new Verdict(Level.UNKNOWN, "no polls were read, so there is no data on Tokio");
        }
        String seen = "no warning in " + Human.count(totals.polls(), "poll");
        if (totals.damaged() + totals.segments(SegmentStatus.MISSING) > 0) {
            return new Verdict(Level.UNKNOWN, seen + ", but the data has gaps");
        }
        return new Verdict(
                Level.HEALTHY,
                totals.measuredPolls() == 0
                        ? seen + ", but scheduling delay was not measured"
                        : seen);
    }

    private static String headline(Row problem) {
        long worst = problem.number("worst");
        String time = Human.duration(worst);
        String from = problem.get("spawn_loc") == null ? "" : " from " + problem.get("spawn_loc");
        // A preempted poll stops anywhere, so a library's function would only mislead here.
        String in =
                problem.get("function") instanceof String function
                                && StackTag.isApplication(function)
                        ? ", in " + function
                        : "";
        return switch (Problems.kind(problem)) {
            case STUCK_WORKER -> "a poll" + from + " was stuck for at least " + time + in;
            case LONG_POLL ->
                    Human.count(problem.number("occurrences"), "long poll")
                            + from
                            + ", up to "
                            + time
                            + in;
            case SCHEDULING_DELAY -> "tasks" + from + " waited up to " + time + " for a worker";
            case QUEUE_DEPTH -> "a global queue held up to " + Human.count(worst, "task");
            case IDLE_WITH_WORK ->
                    "workers stayed parked for up to " + time + " beside queued tasks";
            case KERNEL_WAIT, CPU_CONTENTION -> "a worker was kept off the CPU for up to " + time;
            case TASK_LEAK ->
                    "tasks" + from + " leak, and " + Human.count(worst) + " or more are alive";
            case WORKER_IMBALANCE, INCOMPLETE_DATA -> problem.text("message");
        };
    }
}
