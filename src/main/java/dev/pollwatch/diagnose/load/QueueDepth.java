package dev.pollwatch.diagnose.load;

import static dev.pollwatch.diagnose.rule.Condition.atLeast;
import static dev.pollwatch.diagnose.rule.Condition.over;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.diagnose.evidence.Context;
import dev.pollwatch.diagnose.evidence.Detector;
import dev.pollwatch.diagnose.evidence.Phrases;
import dev.pollwatch.diagnose.evidence.Share;
import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.Outcome;
import dev.pollwatch.diagnose.rule.Rule;
import dev.pollwatch.summary.Excess;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Stats;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Window;
import org.jspecify.annotations.Nullable;

/** A runtime's global queue is often deep. */
public final class QueueDepth implements Detector {
    public static final Threshold DEEP =
            Threshold.count("queue-depth", 100, "A global queue of more tasks than this is deep.");
    private static final Threshold CRITICAL =
            Threshold.count("queue-depth-critical", 1000, "A deeper queue than this is critical.");
    private static final Threshold SHARE = Threshold.ratio(
            "queue-depth-share", 0.01, "The least share of a runtime's queue readings that must be deep.");

    private static final Rule<Share> OFTEN_DEEP = Rule.of(
                    "deep_queue",
                    "Other threads spawn or wake tasks faster than the workers take them. Recorders before 0.5 add all runtimes together and wrap at 256.",
                    over("deepest", Share::worst, DEEP),
                    atLeast("deep_readings", Share::count, Rule.LEAST_COUNT),
                    atLeast("deep_share", Share::share, SHARE))
            .graverIf(over("deepest", Share::worst, CRITICAL));

    public static final Kind KIND = new Kind(
                    "queue_depth",
                    "Deep global queue",
                    "tasks",
                    "reading",
                    Blame.LOAD,
                    facts -> "a global queue held up to " + facts.worst(),
                    OFTEN_DEEP)
            .with(Kind.Trait.SYMPTOM);

    @Override
    public Kind kind() {
        return KIND;
    }

    @Override
    public void window(Window window, Context context) {
        window.forEach(Subject.Type.RUNTIME, (runtime, stats) -> judge(window, runtime.name(), stats, context));
    }

    private static void judge(Window window, @Nullable String runtime, Stats stats, Context context) {
        Share deep = Share.of(stats, Excess.QUEUE_DEPTH, Measure.GLOBAL_QUEUE_READINGS, Measure.MAX_GLOBAL_QUEUE);
        Outcome outcome = context.weigh(OFTEN_DEEP, deep, runtime, window.time());
        if (outcome.holds()) {
            context.finding(KIND, outcome, deep.cases())
                    .window(window.startNs())
                    .subject(runtime)
                    .runtime(runtime)
                    .raise(
                            "The global queue of %s held up to %s, and was deep in %s of its readings. Tasks arrive from outside faster than the workers take them: bound the bursts with a semaphore or a channel, or add workers.",
                            Phrases.runtime(runtime), KIND.value(deep.worst()), Human.percent(deep.share(), 1));
        }
    }
}
