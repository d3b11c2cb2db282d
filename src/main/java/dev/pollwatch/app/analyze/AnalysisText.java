package dev.pollwatch.app.analyze;

import static dev.pollwatch.base.text.Terminal.count;
import static dev.pollwatch.base.text.Terminal.time;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.base.text.Terminal;
import dev.pollwatch.diagnose.verdict.Assessment;
import dev.pollwatch.diagnose.verdict.AssessmentText;
import dev.pollwatch.diagnose.verdict.Verdict;
import dev.pollwatch.summary.Measure;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An analysis laid out for a person: the verdict and findings first, then the evidence. */
public final class AnalysisText {
    private final Analysis analysis;
    private final Terminal out;

    private AnalysisText(Analysis analysis, Terminal out) {
        this.analysis = analysis;
        this.out = out;
    }

    /** Several processes get an overview first. They come worst first. */
    public static void print(List<Analysis> analyses, boolean explain, Terminal out) {
        List<Analysis> worstFirst = new ArrayList<>(analyses);
        worstFirst.sort(Comparator.comparing(Analysis::assessment, Assessment.WORST_FIRST));
        if (worstFirst.size() > 1) {
            out.table(List.of("process", "verdict", "blame", "why"), worstFirst, one -> {
                Verdict verdict = one.assessment().verdict();
                return List.of(
                        one.process.toString(),
                        verdict.level().toString(),
                        verdict.blame().toString(),
                        verdict.headline());
            });
        }
        for (Analysis one : worstFirst) {
            if (worstFirst.size() > 1) {
                out.heading("=".repeat(100));
            }
            new AnalysisText(one, out).print(explain);
        }
    }

    private void print(boolean explain) {
        Long startNs = analysis.startWallNs();
        out.line(analysis.process
                + (startNs == null
                        ? ""
                        : ", " + Human.duration(analysis.durationNs()) + " from " + Human.time(startNs)));
        new AssessmentText(analysis.assessment(), explain, out).print(incident -> null);
        workers();
        runtimes();
        locations();
        pollLists(analysis.polls, analysis.lists);
        workerLists(analysis.workers, analysis.lists);
        samples(analysis.samples);
        out.table(
                "Application events",
                List.of("count", "name"),
                analysis.otherEvents.entrySet(),
                event -> List.of(Human.count(event.getValue()), event.getKey()));
        threadsAndMetadata();
    }

    private void workers() {
        out.table(
                "Workers (busy is poll time over the time recorded; - is not measured)",
                List.of(
                        "worker",
                        "polls",
                        "busy",
                        "poll time",
                        "mean",
                        "longest",
                        "parks",
                        "local queue",
                        "kernel wait",
                        "worst",
                        "runtime"),
                analysis.workers.workers(),
                worker -> List.of(
                        String.valueOf(worker.id),
                        Human.count(worker.polls()),
                        Human.percent((double) worker.pollTime.sum(), (double) worker.observedNs()),
                        time(worker.pollTime.sum()),
                        time(worker.pollTime.mean()),
                        time(worker.pollTime.max()),
                        Human.count(worker.parks()),
                        count(worker.maxLocalQueue()),
                        time(worker.kernelWait.mean()),
                        time(worker.kernelWait.max()),
                        Objects.toString(worker.runtime(), "")));
    }

    private void runtimes() {
        out.table(
                "Global queues",
                List.of("deepest", "mean", "most tasks alive", "runtime"),
                analysis.runtimes.entrySet(),
                runtime -> List.of(
                        count(runtime.getValue().value(Measure.MAX_GLOBAL_QUEUE)),
                        decimal(Analysis.meanDepth(runtime.getValue())),
                        count(runtime.getValue().value(Measure.ALIVE_TASKS)),
                        runtime.getKey()));
    }

    private void locations() {
        List<PollSummary.Location> all = analysis.polls.locations();
        int shown = Math.min(all.size(), analysis.lists.limit());
        out.table(
                "Spawn locations"
                        + (shown < all.size()
                                ? " (the " + shown + " of " + Human.count(all.size()) + " with most polls)"
                                : ""),
                List.of("polls", "poll time", "mean", "longest", "mean delay", "worst delay", "spawned at"),
                all.subList(0, shown),
                location -> List.of(
                        Human.count(location.polls()),
                        time(location.pollTime.sum()),
                        time(location.pollTime.mean()),
                        time(location.pollTime.max()),
                        time(location.delay.mean()),
                        time(location.delay.max()),
                        ShortNames.location(Objects.toString(location.name, "unknown"))));
    }

    private void pollLists(PollSummary polls, ListOptions lists) {
        if (analysis.assessment().coverage().polls() == 0) {
            out.heading("Polls, delays and wakes: no data");
            return;
        }
        cases("Long polls, from " + time(lists.longPollNs()) + ": " + total(polls.longPolls), polls.longPolls);
        WorstCases delays = polls.schedulingDelays;
        cases(
                "Scheduling delays (first ready to poll): "
                        + (delays.count() == 0
                                ? "not measured"
                                : Human.count(delays.count())
                                        + ", median "
                                        + time(polls.delayQuantileNs(0.5))
                                        + ", p99 "
                                        + time(polls.delayQuantileNs(0.99))),
                delays);
        WorstCases wakes = analysis.lastWakes.all;
        out.heading("Last-wake delays (latest wake to poll, under 1 s): "
                + (wakes.count() == 0
                        ? "not measured"
                        : Human.count(wakes.count())
                                + ", mean "
                                + time(wakes.mean())
                                + ", worst "
                                + time(wakes.max())));
        if (wakes.count() > 0) {
            cases(
                    "Slow wakes, from " + time(lists.wakeDelayNs()) + ": " + total(analysis.lastWakes.slow),
                    analysis.lastWakes.slow);
        }
        cases(
                "Sampled polls: "
                        + Human.count(polls.sampledPolls.count())
                        + ", with "
                        + Human.count(polls.cpuSamples(), "CPU sample")
                        + " and "
                        + Human.count(polls.schedSamples(), "sched sample"),
                polls.sampledPolls);
    }

    private void workerLists(WorkerSummary workers, ListOptions lists) {
        if (workers.workers().isEmpty()) {
            return;
        }
        cases(
                "Active periods, by time off the CPU: "
                        + Human.count(workers.activePeriods.count())
                        + ", of which "
                        + Human.count(workers.ratioUnderHalf())
                        + " had the CPU for under half",
                workers.activePeriods);
        boolean hasQueue = analysis.queue.get(Measure.GLOBAL_QUEUE_READINGS) > 0;
        cases(
                "Parked beside queued work: " + (hasQueue ? total(workers.idleWithWork) : "not measured"),
                workers.idleWithWork);
        boolean hasWaits = workers.workers().stream().anyMatch(worker -> worker.kernelWait.count() > 0);
        cases(
                "Kernel waits, from "
                        + time(lists.kernelWaitNs())
                        + ": "
                        + (hasWaits ? total(workers.kernelWaits) : "not measured"),
                workers.kernelWaits);
    }

    private void samples(SampleSummary samples) {
        out.table(
                "CPU samples: "
                        + Human.count(samples.cpu(SampleSummary.Place.IN_POLL))
                        + " in polls, "
                        + Human.count(samples.cpu(SampleSummary.Place.BETWEEN_POLLS))
                        + " on workers between polls, "
                        + Human.count(samples.cpu(SampleSummary.Place.OFF_RUNTIME))
                        + " on other threads",
                List.of("samples", "function"),
                samples.hottest(analysis.lists.limit()),
                function -> List.of(Human.count(function.getValue()), ShortNames.function(function.getKey())));
    }

    private void threadsAndMetadata() {
        Map<String, Long> threads = new TreeMap<>();
        analysis.samples.threadNames().values().forEach(name -> threads.merge(name, 1L, Long::sum));
        out.table(
                "Sampled threads",
                List.of("threads", "name"),
                threads.entrySet(),
                named -> List.of(Human.count(named.getValue()), named.getKey()));
        if (!analysis.metadata.isEmpty()) {
            out.heading("Metadata");
            analysis.metadata.forEach((key, value) -> out.line("  " + key + " = " + value));
        }
    }

    private void cases(String title, WorstCases ranking) {
        List<ListedCase> cases = ranking.cases();
        if (cases.isEmpty()) {
            out.heading(title);
            return;
        }
        List<String> titles = new ArrayList<>();
        cases.get(0)
                .values()
                .keySet()
                .forEach(key -> titles.add(key.replace("_ns", "").replace('_', ' ')));
        titles.addAll(
                cases.get(0).task() == null
                        ? List.of("worker", "start")
                        : List.of("worker", "start", "task", "spawned at"));
        out.table(title, titles, cases, AnalysisText::cells);
    }

    private static List<String> cells(ListedCase example) {
        List<String> cells = new ArrayList<>();
        example.values()
                .forEach((key, value) -> cells.add(
                        key.endsWith("_ns")
                                ? time(value)
                                : value instanceof Double ratio ? decimal(ratio) : count(value.longValue())));
        cells.addAll(List.of(String.valueOf(example.worker()), Human.time(example.startNs())));
        Long task = example.task();
        if (task != null) {
            cells.addAll(List.of(
                    Long.toUnsignedString(task), ShortNames.location(Objects.toString(example.location(), "unknown"))));
        }
        return cells;
    }

    private static String total(Tally times) {
        return times.count() == 0 ? "none" : Human.count(times.count()) + ", " + time(times.sum()) + " in all";
    }

    private static String decimal(@Nullable Double value) {
        return value == null ? Terminal.NOT_MEASURED : String.format(Locale.ROOT, "%.2f", value);
    }
}
