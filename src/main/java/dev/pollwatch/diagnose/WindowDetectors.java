package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.rebuild.pass.BriefWaits;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.Stats;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Symptom;
import dev.pollwatch.summary.Window;
import dev.pollwatch.trace.StackTag;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The findings that one closed window decides. A healthy host must be quiet, so each needs a least
 * count and share of its window, and not just one bad moment.
 */
final class WindowDetectors {
    private final DetectorContext context;
    private final Thresholds thresholds;
    private final Window window;
    private final LongPolls longPolls;

    private WindowDetectors(DetectorContext context, Window window, LongPolls longPolls) {
        this.context = context;
        this.thresholds = context.thresholds();
        this.window = window;
        this.longPolls = longPolls;
    }

    static void judge(
            Window window, LongPolls longPolls, BriefWaits briefWaits, DetectorContext context) {
        Map<StackTag, Long> waits = briefWaits.take(window.startNs());
        WindowDetectors detectors = new WindowDetectors(context, window, longPolls);
        window.forEach(Subject.Type.LOCATION, detectors::schedulingDelay);
        window.forEach(Subject.Type.RUNTIME, detectors::queueDepth);
        window.forEach(Subject.Type.RUNTIME, detectors::idleWithWork);
        window.forEach(Subject.Type.RUNTIME, detectors::imbalance);
        window.forEach(Subject.Type.WORKER, detectors::kernelWait);
        window.forEach(
                Subject.Type.WORKER, (worker, stats) -> detectors.contention(worker, stats, waits));
    }

    private void schedulingDelay(Subject location, Stats stats) {
        Occurrences slow = stats.cases(Symptom.SCHEDULING_DELAY);
        long measured = stats.get(Measure.MEASURED_POLLS);
        if (slow != null && context.isCommon(slow, measured, Threshold.DELAY_SHARE)) {
            DelayCauses.Explanation why =
                    DelayCauses.judge(window, location, stats, longPolls, context);
            Blame blame = why.cause().blame();
            Severity severity =
                    blame == Blame.MACHINE
                            ? Severity.WARNING
                            : above(
                                    slow,
                                    Threshold.DELAY_CRITICAL,
                                    Severity.CRITICAL,
                                    Severity.WARNING);
            finding(Kind.SCHEDULING_DELAY, severity, slow)
                    .subject(
                            location.name(),
                            blame == Blame.LOAD ? null : why.cause(),
                            blame == Blame.LOAD ? null : why.suspect().culprit())
                    .cause(why.cause())
                    .suspect(why.suspect())
                    .raise(
                            Map.of(
                                    "slow", Human.count(slow.count()),
                                    "polls", Human.count(measured, "measured poll"),
                                    "threshold", Human.duration(thresholds.whole(Threshold.DELAY)),
                                    "cause", Advice.onDelays(why.cause(), why.culprit())));
        }
    }

    private void queueDepth(Subject runtime, Stats stats) {
        Occurrences deep = stats.cases(Symptom.QUEUE_DEPTH);
        long readings = stats.get(Measure.GLOBAL_QUEUE_READINGS);
        if (deep != null && context.isCommon(deep, readings, Threshold.QUEUE_DEPTH_SHARE)) {
            finding(
                            Kind.QUEUE_DEPTH,
                            above(
                                    deep,
                                    Threshold.QUEUE_DEPTH_CRITICAL,
                                    Severity.CRITICAL,
                                    Severity.WARNING),
                            deep)
                    .subject(runtime.name())
                    .runtime(runtime.name())
                    .raise(
                            Map.of(
                                    "share",
                                    Human.percent((double) deep.count(), (double) readings)));
        }
    }

    private void idleWithWork(Subject runtime, Stats stats) {
        List<Stats> workers = List.copyOf(window.workersOf(runtime.name()).values());
        Occurrences idle =
                workers.stream()
                        .map(worker -> worker.cases(Symptom.IDLE_WITH_WORK))
                        .filter(Objects::nonNull)
                        .reduce(Occurrences::plus)
                        .orElse(null);
        double workerTimeNs = (double) stats.get(Measure.OBSERVED_NS) * workers.size();
        if (idle != null
                && workerTimeNs > 0
                && idle.count() >= thresholds.whole(Threshold.LEAST_COUNT)
                && idle.sum() >= thresholds.get(Threshold.IDLE_SHARE) * workerTimeNs) {
            finding(Kind.IDLE_WITH_WORK, Severity.WARNING, idle)
                    .subject(runtime.name())
                    .raise(Map.of());
        }
    }

    private void imbalance(Subject runtime, Stats stats) {
        Map<Integer, Stats> workers = window.workersOf(runtime.name());
        long observedNs = stats.get(Measure.OBSERVED_NS);
        // An id that was a worker's for only a part of the window cannot be compared.
        workers.values().removeIf(worker -> worker.get(Measure.OBSERVED_NS) < observedNs);
        if (workers.size() < 2 || observedNs == 0) {
            return;
        }
        Comparator<Map.Entry<Integer, Stats>> byPolls =
                Comparator.comparingLong(worker -> worker.getValue().get(Measure.POLLS));
        Map.Entry<Integer, Stats> busiest = Collections.max(workers.entrySet(), byPolls);
        Stats least = Collections.min(workers.entrySet(), byPolls).getValue();
        long mostPolls = busiest.getValue().get(Measure.POLLS);
        long busyNs = busiest.getValue().get(Measure.BUSY_NS);
        long leastPolls = least.get(Measure.POLLS);
        if (leastPolls > 0
                && mostPolls > thresholds.get(Threshold.IMBALANCE) * leastPolls
                && mostPolls >= thresholds.whole(Threshold.LEAST_COUNT)
                && busyNs >= thresholds.get(Threshold.IMBALANCE_BUSY_SHARE) * observedNs) {
            Example example =
                    new Example(
                            mostPolls,
                            window.startNs(),
                            window.endNs(),
                            busiest.getKey(),
                            null,
                            0,
                            null);
            finding(Kind.WORKER_IMBALANCE, Severity.INFO, Occurrences.of(example))
                    .subject(runtime.name())
                    .raise(
                            Map.of(
                                    "share",
                                    Human.percent((double) busyNs, (double) observedNs),
                                    "least",
                                    Human.count(leastPolls)));
        }
    }

    private void kernelWait(Subject worker, Stats stats) {
        Occurrences slow = stats.cases(Symptom.KERNEL_WAIT);
        long readings = stats.get(Measure.KERNEL_WAIT_READINGS);
        if (slow != null && context.isCommon(slow, readings, Threshold.KERNEL_WAIT_SHARE)) {
            finding(
                            Kind.KERNEL_WAIT,
                            above(
                                    slow,
                                    Threshold.KERNEL_WAIT_WARNING,
                                    Severity.WARNING,
                                    Severity.INFO),
                            slow)
                    .subject(worker.worker())
                    .raise(
                            Map.of(
                                    "slow",
                                    Human.count(slow.count()),
                                    "unparks",
                                    Human.count(readings, "measured unpark")));
        }
    }

    private void contention(Subject worker, Stats stats, Map<StackTag, Long> briefWaits) {
        Occurrences starved = stats.cases(Symptom.CPU_CONTENTION);
        long periods = stats.get(Measure.ACTIVE_PERIODS);
        if (starved == null || !context.isCommon(starved, periods, Threshold.CONTENTION_SHARE)) {
            return;
        }
        Cause cause = causeOfContention(starved, stats);
        // Long polls and waits for locks have findings of their own.
        boolean reportedElsewhere =
                cause == Cause.BLOCKED
                        ? 2 * stats.get(Measure.BRIEFLY_BLOCKED_NS) < stats.get(Measure.BLOCKED_NS)
                        : cause == Cause.UNKNOWN
                                && starved.sum() / starved.count()
                                        >= thresholds.whole(Threshold.LONG_POLL);
        if (!reportedElsewhere) {
            Suspect suspect =
                    cause == Cause.BLOCKED
                            ? Suspect.of(briefWaits, null, context.ownCode())
                            : Suspect.NONE;
            finding(Kind.CPU_CONTENTION, Severity.WARNING, starved)
                    .subject(worker.worker(), cause)
                    .cause(cause)
                    .suspect(suspect)
                    .raise(
                            Map.of(
                                    "starved",
                                    Human.count(starved.count()),
                                    "periods",
                                    Human.count(periods, "active period"),
                                    "cause",
                                    Advice.onContention(cause, suspect)));
        }
    }

    /** A worker that is preempted in its polls also waits for a CPU when it wakes. */
    private Cause causeOfContention(Occurrences starved, Stats worker) {
        if (context.coverage().seesSwitches()) {
            return worker.get(Measure.BLOCKED_NS) * 2 >= starved.sum()
                    ? Cause.BLOCKED
                    : Cause.PREEMPTED;
        }
        Stats process = window.subjects().getOrDefault(Subject.PROCESS, new Stats());
        return worker.cases(Symptom.KERNEL_WAIT) != null || process.get(Measure.PAUSED_NS) > 0
                ? Cause.PREEMPTED
                : Cause.UNKNOWN;
    }

    private FindingBuilder finding(Kind kind, Severity severity, Occurrences cases) {
        return context.finding(kind, severity, cases).window(window.startNs());
    }

    private Severity above(
            Occurrences cases, Threshold threshold, Severity ifAbove, Severity otherwise) {
        return cases.worst().value() > thresholds.whole(threshold) ? ifAbove : otherwise;
    }
}
