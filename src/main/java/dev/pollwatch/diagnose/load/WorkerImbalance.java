package dev.pollwatch.diagnose.load;

import static dev.pollwatch.diagnose.rule.Condition.atLeast;
import static dev.pollwatch.diagnose.rule.Condition.over;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.diagnose.evidence.Context;
import dev.pollwatch.diagnose.evidence.Detector;
import dev.pollwatch.diagnose.evidence.Phrases;
import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.Outcome;
import dev.pollwatch.diagnose.rule.Rule;
import dev.pollwatch.diagnose.rule.Severity;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.Stats;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Window;
import java.util.Collections;
import java.util.Comparator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One busy worker runs far more polls than another. */
public final class WorkerImbalance implements Detector {
    private static final Threshold RATIO = Threshold.ratio(
            "worker-imbalance",
            3,
            "How many times the busiest worker's polls must exceed those of the least used one.");
    private static final Threshold BUSY = Threshold.ratio(
            "worker-imbalance-busy-share",
            0.5,
            "How busy the busiest worker must be. Tokio leaves workers asleep on purpose under a light load.");

    private static final Rule<Load> UNEVEN = Rule.of(
                    "uneven_workers",
                    "One task does too much, such as a `join_all` over many futures, which all run on one worker. A worker that ran nothing is no comparison.",
                    atLeast("busy_share", Load::busyShare, BUSY),
                    atLeast("most_polls", Load::most, Rule.LEAST_COUNT),
                    over("times_the_least", Load::ratio, RATIO))
            .giving(Severity.INFO);

    public static final Kind KIND = new Kind(
            "worker_imbalance",
            "Uneven load on workers",
            "polls",
            "window",
            Blame.CODE,
            facts -> "one worker ran " + facts.worst() + " in a window, far more than another",
            UNEVEN);

    private record Load(long most, long least, double busyShare) {
        double ratio() {
            return (double) most / (double) least;
        }
    }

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
        Map<Integer, Stats> workers = window.workersOf(runtime);
        // An id that was a worker's for only a part of the window cannot be compared.
        workers.values().removeIf(worker -> worker.get(Measure.OBSERVED_NS) < observedNs);
        if (workers.size() < 2) {
            return;
        }
        Comparator<Map.Entry<Integer, Stats>> byPolls =
                Comparator.comparingLong(worker -> worker.getValue().get(Measure.POLLS));
        Map.Entry<Integer, Stats> busiest = Collections.max(workers.entrySet(), byPolls);
        Load load = new Load(
                busiest.getValue().get(Measure.POLLS),
                Collections.min(workers.entrySet(), byPolls).getValue().get(Measure.POLLS),
                (double) busiest.getValue().get(Measure.BUSY_NS) / (double) observedNs);
        Outcome outcome = context.weigh(UNEVEN, load, runtime, window.time());
        if (outcome.holds()) {
            context.finding(KIND, outcome, Occurrences.of(window.example(load.most, busiest.getKey())))
                    .window(window.startNs())
                    .subject(runtime)
                    .raise(
                            "Worker %s of %s ran %s and was %s busy, while another ran %s. Look for one task that does too much, and spawn its work as separate tasks.",
                            busiest.getKey(),
                            Phrases.runtime(runtime),
                            KIND.value(load.most),
                            Human.percent(load.busyShare, 1),
                            Human.count(load.least));
        }
    }
}
