package dev.pollwatch.diagnose.machine;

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
import dev.pollwatch.diagnose.rule.Severity;
import dev.pollwatch.summary.Excess;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Stats;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Window;

/** A worker that wakes often has to wait for a CPU. */
public final class KernelWait implements Detector {
    public static final Threshold SLOW =
            Threshold.millis("kernel-wait", 1, "A longer wait in the kernel's run queue than this is slow.");
    private static final Threshold WARNING = Threshold.millis(
            "kernel-wait-warning", 10, "A `kernel_wait` whose worst case is longer than this is a warning.");
    private static final Threshold SHARE =
            Threshold.ratio("kernel-wait-share", 0.1, "The least share of a worker's readings that must be slow.");

    private static final Rule<Share> OFTEN_SLOW = Rule.of(
                    "run_queue_waits",
                    "The host has more runnable threads than cores, or a CPU quota.",
                    over("worst_ns", Share::worst, SLOW),
                    atLeast("slow_readings", Share::count, Rule.LEAST_COUNT),
                    atLeast("slow_share", Share::share, SHARE))
            .giving(Severity.INFO)
            .graverIf(over("worst_ns", Share::worst, WARNING));

    public static final Kind KIND = new Kind(
                    "kernel_wait",
                    "Workers waited for a CPU",
                    "ns",
                    "reading",
                    Blame.MACHINE,
                    facts -> "a worker waited up to " + facts.worst() + " for a CPU",
                    OFTEN_SLOW)
            .with(Kind.Trait.ABOUT_ONE_WORKER);

    @Override
    public Kind kind() {
        return KIND;
    }

    @Override
    public void window(Window window, Context context) {
        window.forEach(Subject.Type.WORKER, (worker, stats) -> judge(window, worker.worker(), stats, context));
    }

    private static void judge(Window window, int worker, Stats stats, Context context) {
        Share slow = Share.of(stats, Excess.KERNEL_WAIT, Measure.KERNEL_WAIT_READINGS, Measure.MAX_KERNEL_WAIT_NS);
        Outcome outcome = context.weigh(OFTEN_SLOW, slow, "worker " + worker, window.time());
        if (outcome.holds()) {
            context.finding(KIND, outcome, slow.cases())
                    .window(window.startNs())
                    .subject(worker)
                    .raise(
                            "Worker %s waited for a CPU after %s of %s, at worst for %s. The host has more runnable threads than cores: check the CPU limit and the neighbours, or use fewer workers.",
                            worker,
                            Human.count(slow.count()),
                            Human.count(slow.readings(), "measured unpark"),
                            Phrases.worst(slow.cases()));
        }
    }
}
