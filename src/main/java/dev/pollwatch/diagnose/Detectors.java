package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.base.text.UsageException;
import dev.pollwatch.diagnose.evidence.Detector;
import dev.pollwatch.diagnose.evidence.HeldPolls;
import dev.pollwatch.diagnose.load.AcceptQueueFull;
import dev.pollwatch.diagnose.load.QueueDepth;
import dev.pollwatch.diagnose.load.SchedulingDelay;
import dev.pollwatch.diagnose.load.WorkerImbalance;
import dev.pollwatch.diagnose.machine.CpuContention;
import dev.pollwatch.diagnose.machine.IdleWithWork;
import dev.pollwatch.diagnose.machine.KernelWait;
import dev.pollwatch.diagnose.machine.ProcessPaused;
import dev.pollwatch.diagnose.memory.MemoryGrowth;
import dev.pollwatch.diagnose.memory.TaskLeak;
import dev.pollwatch.diagnose.pipelines.Backpressure;
import dev.pollwatch.diagnose.polls.BusyLoop;
import dev.pollwatch.diagnose.polls.LockContention;
import dev.pollwatch.diagnose.polls.LongPoll;
import dev.pollwatch.diagnose.polls.StuckWorker;
import dev.pollwatch.diagnose.polls.TasksNeverRan;
import dev.pollwatch.diagnose.polls.UnpolledWork;
import dev.pollwatch.diagnose.requests.RouteJudge;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.Rule;
import dev.pollwatch.rebuild.pass.Cutoffs;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The list of detectors. Kinds, options and the reference of rules all follow from it. */
public final class Detectors {
    /** In no special order. */
    private static final List<Supplier<Detector>> ALL = List.of(
            AcceptQueueFull::new,
            Backpressure::new,
            BusyLoop::new,
            CpuContention::new,
            IdleWithWork::new,
            IncompleteData::new,
            KernelWait::new,
            LockContention::new,
            LongPoll::new,
            MemoryGrowth::new,
            ProcessPaused::new,
            QueueDepth::new,
            SchedulingDelay::new,
            StuckWorker::new,
            TaskLeak::new,
            TasksNeverRan::new,
            UnpolledWork::new,
            WorkerImbalance::new);

    public static final List<Kind> KINDS = Stream.concat(
                    RouteJudge.KINDS.stream(), create().stream().map(Detector::kind))
            .toList();

    private Detectors() {}

    static List<Detector> create() {
        return ALL.stream().map(Supplier::get).toList();
    }

    /** The kind that the findings table calls so. */
    public static Kind kind(String name) {
        return KINDS.stream()
                .filter(kind -> kind.name().equals(name))
                .findFirst()
                .orElseThrow(() ->
                        new UsageException("found findings of the unknown kind " + name + "; use a newer pollwatch"));
    }

    public static List<Threshold> thresholds() {
        return Stream.concat(
                        Stream.of(RouteJudge.NEW_NORMAL),
                        KINDS.stream().flatMap(kind -> kind.rules().stream()).flatMap(Rule::thresholds))
                .distinct()
                .sorted(Comparator.comparing(Threshold::key))
                .toList();
    }

    /** What the stages must gather for the detectors to judge by some thresholds. */
    public static Cutoffs cutoffs(Thresholds thresholds) {
        long longPollNs = thresholds.whole(HeldPolls.LONG_POLL);
        long stuckNs = thresholds.whole(HeldPolls.STUCK);
        long delayNs = thresholds.whole(SchedulingDelay.SLOW);
        return new Cutoffs(
                longPollNs,
                Math.min(Math.min(longPollNs, stuckNs), delayNs / 2),
                Math.min(thresholds.whole(HeldPolls.UNPOLLED), stuckNs),
                delayNs,
                thresholds.whole(QueueDepth.DEEP),
                thresholds.whole(KernelWait.SLOW),
                thresholds.get(CpuContention.RATIO));
    }
}
