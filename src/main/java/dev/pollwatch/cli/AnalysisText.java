package dev.pollwatch.cli;

import dev.pollwatch.query.TextTable;
import dev.pollwatch.stats.Measure;
import dev.pollwatch.summary.Analysis;
import dev.pollwatch.summary.Case;
import dev.pollwatch.summary.CoverageLines;
import dev.pollwatch.summary.Criteria;
import dev.pollwatch.summary.PollSummary;
import dev.pollwatch.summary.Problems;
import dev.pollwatch.summary.Ranking;
import dev.pollwatch.summary.SampleSummary;
import dev.pollwatch.summary.Tally;
import dev.pollwatch.summary.Verdict;
import dev.pollwatch.summary.WorkerSummary;
import dev.pollwatch.text.Human;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An analysis laid out for a person: the verdict and findings first, then the evidence. */
final class AnalysisText {
    private static final String NOT_MEASURED = "-";

    private final Analysis analysis;
    private final PrintWriter out;

    private AnalysisText(Analysis analysis, PrintWriter out) {
        this.analysis = analysis;
        this.out = out;
    }

    /** Several processes get an overview first. They come worst first. */
    static void print(List<Analysis> analyses, PrintWriter out) {
        List<Analysis> worstFirst = new ArrayList<>(analyses);
        worstFirst.sort(
                Comparator.comparing((Analysis one) -> one.verdict().level())
                        .thenComparing(
                                one -> one.problems.ranked().stream().findFirst().orElse(null),
                                Comparator.nullsLast(Problems.WORST_FIRST)));
        if (worstFirst.size() > 1) {
            TextTable overview = new TextTable(List.of("process", "verdict", "why"), Set.of());
            for (Analysis one : worstFirst) {
                Verdict verdict = one.verdict();
                overview.add(
                        List.of(
                                one.process.toString(),
                                verdict.level().toString(),
                                verdict.headline()));
            }
            overview.print(out);
        }
        for (Analysis one : worstFirst) {
            out.print(worstFirst.size() > 1 ? "\n" + "=".repeat(100) + "\n" : "");
            new AnalysisText(one, out).print();
        }
    }

    private void print() {
        Long startNs = analysis.startWallNs();
        line(
                analysis.process
                        + (startNs == null
                                ? ""
                                : ", "
                                        + Human.duration(analysis.durationNs())
                                        + " from "
                                        + Human.time(startNs)));
        Verdict verdict = analysis.verdict();
        line(verdict.level().name() + ": " + verdict.headline());
        List<String> findings = analysis.problems.lines(false);
        heading(findings.isEmpty() ? "No findings." : "Findings");
        findings.forEach(this::line);
        heading("Coverage");
        CoverageLines.of(analysis.totals).forEach(line -> line("  " + line));
        workers();
        runtimes();
        locations();
        pollLists(analysis.polls, analysis.criteria);
        workerLists(analysis.workers, analysis.criteria);
        samples(analysis.samples);
        table(
                "Application events",
                List.of("count", "name"),
                analysis.otherEvents().entrySet(),
                event -> List.of(Human.count(event.getValue()), event.getKey()));
        threadsAndMetadata();
    }

    private void workers() {
        table(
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
                worker ->
                        List.of(
                                String.valueOf(worker.id),
                                Human.count(worker.polls()),
                                Human.percent(
                                        (double) worker.pollTime.sum(),
                                        (double) worker.observedNs()),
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
        table(
                "Global queues",
                List.of("deepest", "mean", "most tasks alive", "runtime"),
                analysis.runtimes().entrySet(),
                runtime ->
                        List.of(
                                count(runtime.getValue().value(Measure.MAX_GLOBAL_QUEUE)),
                                decimal(Analysis.meanDepth(runtime.getValue())),
                                count(runtime.getValue().value(Measure.ALIVE_TASKS)),
                                runtime.getKey()));
    }

    private void locations() {
        List<PollSummary.Location> all = analysis.polls.locations();
        int shown = Math.min(all.size(), analysis.criteria.limit());
        table(
                "Spawn locations"
                        + (shown < all.size()
                                ? " (the "
                                        + shown
                                        + " of "
                                        + Human.count(all.size())
                                        + " with most polls)"
                                : ""),
                List.of(
                        "polls",
                        "poll time",
                        "mean",
                        "longest",
                        "mean delay",
                        "worst delay",
                        "spawned at"),
                all.subList(0, shown),
                location ->
                        List.of(
                                Human.count(location.polls()),
                                time(location.pollTime.sum()),
                                time(location.pollTime.mean()),
                                time(location.pollTime.max()),
                                time(location.delay.mean()),
                                time(location.delay.max()),
                                Objects.toString(location.name, "unknown")));
    }

    private void pollLists(PollSummary polls, Criteria criteria) {
        if (analysis.totals.polls() == 0) {
            heading("Polls, delays and wakes: no data");
            return;
        }
        cases(
                "Long polls, from " + time(criteria.longPollNs()) + ": " + total(polls.longPolls),
                polls.longPolls);
        Ranking delays = polls.schedulingDelays;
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
        Ranking wakes = analysis.lastWakes.all;
        heading(
                "Last-wake delays (latest wake to poll, under 1 s): "
                        + (wakes.count() == 0
                                ? "not measured"
                                : Human.count(wakes.count())
                                        + ", mean "
                                        + time(wakes.mean())
                                        + ", worst "
                                        + time(wakes.max())));
        if (wakes.count() > 0) {
            cases(
                    "Slow wakes, from "
                            + time(criteria.wakeDelayNs())
                            + ": "
                            + total(analysis.lastWakes.slow),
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

    private void workerLists(WorkerSummary workers, Criteria criteria) {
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
                "Parked beside queued work: "
                        + (hasQueue ? total(workers.idleWithWork) : "not measured"),
                workers.idleWithWork);
        boolean hasWaits =
                workers.workers().stream().anyMatch(worker -> worker.kernelWait.count() > 0);
        cases(
                "Kernel waits, from "
                        + time(criteria.kernelWaitNs())
                        + ": "
                        + (hasWaits ? total(workers.kernelWaits) : "not measured"),
                workers.kernelWaits);
    }

    private void samples(SampleSummary samples) {
        table(
                "CPU samples: "
                        + Human.count(samples.cpu(SampleSummary.Place.IN_POLL))
                        + " in polls, "
                        + Human.count(samples.cpu(SampleSummary.Place.BETWEEN_POLLS))
                        + " on workers between polls, "
                        + Human.count(samples.cpu(SampleSummary.Place.OFF_RUNTIME))
                        + " on other threads",
                List.of("samples", "function"),
                samples.hottest(analysis.criteria.limit()),
                function -> List.of(Human.count(function.getValue()), function.getKey()));
    }

    private void threadsAndMetadata() {
        Map<String, Long> threads = new TreeMap<>();
        analysis.samples.threadNames().values().forEach(name -> threads.merge(name, 1L, Long::sum));
        table(
                "Sampled threads",
                List.of("threads", "name"),
                threads.entrySet(),
                named -> List.of(Human.count(named.getValue()), named.getKey()));
        if (!analysis.metadata().isEmpty()) {
            heading("Metadata");
            analysis.metadata().forEach((key, value) -> line("  " + key + " = " + value));
        }
    }

    private void cases(String title, Ranking ranking) {
        List<Case> cases = ranking.cases();
        if (cases.isEmpty()) {
            heading(title);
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
        table(title, titles, cases, AnalysisText::cells);
    }

    private static List<String> cells(Case example) {
        List<String> cells = new ArrayList<>();
        example.values()
                .forEach(
                        (key, value) ->
                                cells.add(
                                        key.endsWith("_ns")
                                                ? time(value)
                                                : value instanceof Double ratio
                                                        ? decimal(ratio)
                                                        : count(value.longValue())));
        cells.addAll(List.of(String.valueOf(example.worker()), Human.time(example.startNs())));
        Long task = example.task();
        if (task != null) {
            cells.addAll(
                    List.of(
                            Long.toUnsignedString(task),
                            Objects.toString(example.location(), "unknown")));
        }
        return cells;
    }

    /** Prints nothing without items. Every column but the last is aligned right. */
    private <T> void table(
            String title,
            List<String> titles,
            Collection<T> items,
            Function<T, List<String>> cells) {
        if (!items.isEmpty()) {
            heading(title);
            TextTable table =
                    new TextTable(
                            titles,
                            IntStream.range(0, titles.size() - 1)
                                    .boxed()
                                    .collect(Collectors.toSet()));
            items.forEach(item -> table.add(cells.apply(item)));
            table.print(out);
        }
    }

    private void heading(String title) {
        out.print('\n');
        line(title);
    }

    private void line(String text) {
        out.print(Human.printable(text) + "\n");
    }

    private static String total(Tally times) {
        return times.count() == 0
                ? "none"
                : Human.count(times.count()) + ", " + time(times.sum()) + " in all";
    }

    private static String time(@Nullable Number ns) {
        return ns == null ? NOT_MEASURED : Human.duration(ns.longValue());
    }

    private static String count(@Nullable Long count) {
        return count == null ? NOT_MEASURED : Human.count(count);
    }

    private static String decimal(@Nullable Double value) {
        return value == null ? NOT_MEASURED : String.format(Locale.ROOT, "%.2f", value);
    }
}
