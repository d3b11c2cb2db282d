package dev.pollwatch.diagnose.machine;

import static dev.pollwatch.diagnose.rule.Condition.atLeast;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.diagnose.evidence.Context;
import dev.pollwatch.diagnose.evidence.Detector;
import dev.pollwatch.diagnose.evidence.Phrases;
import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.Outcome;
import dev.pollwatch.diagnose.rule.Rule;
import dev.pollwatch.summary.Excess;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.Stats;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Window;
import java.util.Collection;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Workers stay parked while their runtime's global queue holds tasks. */
public final class IdleWithWork implements Detector {
    private static final Threshold SHARE = Threshold.ratio(
            "idle-with-work-share",
            0.05,
            "The least share of a runtime's worker time that must be spent parked beside queued work.");

    private static final Rule<Idle> WOKEN_LATE = Rule.of(
            "parked_beside_work",
            "Parks of over 1 ms ended with tasks in the global queue. Workers are woken late, mostly by CPU throttling or a crowded host.",
            atLeast("worker_time_share", Idle::share, SHARE),
            atLeast("parks", idle -> idle.parks.count(), Rule.LEAST_COUNT));

    public static final Kind KIND = new Kind(
            "idle_with_work",
            "Workers slept beside queued work",
            "ns",
            "period",
            Blame.MACHINE,
            facts -> "workers stayed parked for up to " + facts.worst() + " beside queued tasks",
            WOKEN_LATE);

    private record Idle(Occurrences parks, double share) {}

    @Override
    public Kind kind() {
        return KIND;
    }

    @Override
    public void window(Window window, Context context) {
        window.forEach(
                Subject.Type.RUNTIME,
                (runtime, stats) -> judge(window, runtime.name(), stats.get(Measure.OBSERVED_NS), context));
    }

    private static void judge(Window window, @Nullable String runtime, long observedNs, Context context) {
        Collection<Stats> workers = window.workersOf(runtime).values();
        Occurrences parks = workers.stream()
                .map(worker -> worker.cases(Excess.IDLE_WITH_WORK))
                .filter(Objects::nonNull)
                .reduce(Occurrences::plus)
                .orElse(null);
        if (parks == null) {
            return;
        }
        Idle idle = new Idle(parks, (double) parks.sum() / (double) observedNs / workers.size());
        Outcome outcome = context.weigh(WOKEN_LATE, idle, runtime, window.time());
        if (outcome.holds()) {
            context.finding(KIND, outcome, parks)
                    .window(window.startNs())
                    .subject(runtime)
                    .raise(
                            "Workers of %s stayed parked %s, for %s in all, while its global queue held tasks. They were woken late: check for CPU throttling or a crowded host.",
                            Phrases.runtime(runtime), Human.count(parks.count(), "time"), Human.duration(parks.sum()));
        }
    }
}
