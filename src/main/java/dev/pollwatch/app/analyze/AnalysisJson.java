package dev.pollwatch.app.analyze;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pollwatch.base.text.Json;
import dev.pollwatch.diagnose.verdict.Assessment;
import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.rebuild.polls.ProcessView;
import dev.pollwatch.store.table.FindingRow;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Stats;
import java.io.IOException;
import java.io.Writer;
import java.util.Locale;

/** An analysis as one JSON object on one line. What was not measured is null. */
public final class AnalysisJson {
    private AnalysisJson() {}

    public static void print(Analysis analysis, boolean explain, Writer out) throws IOException {
        ObjectNode json = Json.object()
                .put("service", analysis.process.service())
                .put("host", analysis.process.host())
                .put("boot_id", analysis.process.bootId());
        assessment(analysis.assessment(), json);
        if (explain) {
            json.putPOJO("near_misses", analysis.assessment().nearMisses());
        }
        json.put("start_ns", analysis.startWallNs()).put("duration_ns", analysis.durationNs());
        ArrayNode runtimes =
                queue(analysis.queue, json.putObject("global_queue")).putArray("runtimes");
        analysis.runtimes.forEach((name, stats) -> queue(
                        stats, runtimes.addObject().put("runtime", ProcessView.nameOrNull(name)))
                .put("max_alive_tasks", stats.value(Measure.ALIVE_TASKS)));
        workers(analysis.workers, analysis.lists, json);
        polls(analysis, json);
        samples(analysis.samples, analysis.lists, json.putObject("samples"));
        json.putPOJO("thread_names", analysis.samples.threadNames())
                .putPOJO("metadata", analysis.metadata)
                .putPOJO("application_events", analysis.otherEvents);
        out.write(Json.compact(json) + "\n");
    }

    private static void assessment(Assessment assessment, ObjectNode json) {
        json.putPOJO("verdict", assessment.verdict())
                .putPOJO("incidents", assessment.incidents())
                .putPOJO("routes", assessment.routes())
                .putPOJO("changes", assessment.changes());
        ArrayNode findings = json.putArray("findings");
        for (Incident incident :
                assessment.incidents().stream().flatMap(Incident::withEffects).toList()) {
            incident.findings()
                    .forEach(finding -> findings.addPOJO(FindingRow.of(finding).byName()));
        }
        json.put("events", assessment.coverage().events())
                .set("coverage", Json.tree(assessment.coverage()).putPOJO("not_measured", assessment.notMeasured()));
    }

    private static ObjectNode queue(Stats stats, ObjectNode json) {
        return json.put("readings", stats.get(Measure.GLOBAL_QUEUE_READINGS))
                .put("max", stats.value(Measure.MAX_GLOBAL_QUEUE))
                .put("mean", Analysis.meanDepth(stats));
    }

    private static void workers(WorkerSummary summary, ListOptions lists, ObjectNode json) {
        ArrayNode workers = json.putArray("workers");
        for (WorkerSummary.Worker worker : summary.workers()) {
            pollTimes(worker.polls(), worker.pollTime, workers.addObject().put("worker_id", worker.id))
                    .put("runtime", worker.runtime())
                    .put("observed_ns", worker.observedNs())
                    .put("parks", worker.parks())
                    .put("unparks", worker.unparks())
                    .put("max_local_queue", worker.maxLocalQueue())
                    .put("sched_wait_readings", worker.kernelWait.count())
                    .put("sched_wait_ns", worker.kernelWait.count() == 0 ? null : Long.valueOf(worker.kernelWait.sum()))
                    .put("mean_sched_wait_ns", worker.kernelWait.mean())
                    .put("max_sched_wait_ns", worker.kernelWait.max());
        }
        cases(summary.activePeriods, json.putObject("active_periods"))
                .put("wall_ns", summary.activeWall.sum())
                .put("cpu_ns", summary.activeCpu.sum())
                .put("ratio_under_half", summary.ratioUnderHalf());
        times(summary.idleWithWork, json.putObject("idle_with_queued_work"));
        times(summary.kernelWaits, json.putObject("kernel_waits")).put("threshold_ns", lists.kernelWaitNs());
    }

    private static void polls(Analysis analysis, ObjectNode json) {
        PollSummary polls = analysis.polls;
        ArrayNode locations = json.putArray("spawn_locations");
        for (PollSummary.Location location : polls.locations()) {
            pollTimes(location.polls(), location.pollTime, locations.addObject().put("spawn_loc", location.name))
                    .put("measured_polls", location.delay.count())
                    .put("mean_delay_ns", location.delay.mean())
                    .put("max_delay_ns", location.delay.max());
        }
        times(polls.longPolls, json.putObject("long_polls")).put("threshold_ns", analysis.lists.longPollNs());
        times(polls.schedulingDelays, json.putObject("scheduling_delays"))
                .put("p50_ns", polls.delayQuantileNs(0.5))
                .put("p99_ns", polls.delayQuantileNs(0.99));
        times(analysis.lastWakes.all, json.putObject("last_wake_delays"));
        times(analysis.lastWakes.slow, json.putObject("slow_wakes")).put("threshold_ns", analysis.lists.wakeDelayNs());
        cases(polls.sampledPolls, json.putObject("sampled_polls"))
                .put("cpu_samples", polls.cpuSamples())
                .put("sched_samples", polls.schedSamples());
    }

    private static ObjectNode pollTimes(long started, Tally time, ObjectNode json) {
        return json.put("polls", started)
                .put("proven_polls", time.count())
                .put("poll_time_ns", time.sum())
                .put("mean_poll_ns", time.mean())
                .put("max_poll_ns", time.max());
    }

    private static void samples(SampleSummary samples, ListOptions lists, ObjectNode json) {
        for (SampleSummary.Place place : SampleSummary.Place.values()) {
            json.putObject(place.name().toLowerCase(Locale.ROOT))
                    .put("cpu_samples", samples.cpu(place))
                    .put("sched_samples", samples.sched(place));
        }
        ArrayNode functions = json.putArray("functions");
        samples.hottest(lists.limit())
                .forEach(hot ->
                        functions.addObject().put("function", hot.getKey()).put("cpu_samples", hot.getValue()));
    }

    private static ObjectNode times(WorstCases worst, ObjectNode json) {
        return cases(worst, json.put("sum_ns", worst.sum()).put("max_ns", worst.max()));
    }

    private static ObjectNode cases(WorstCases worst, ObjectNode json) {
        ArrayNode cases = json.put("count", worst.count()).putArray("cases");
        for (ListedCase one : worst.cases()) {
            ObjectNode item = cases.addObject()
                    .put("start_ns", one.startNs())
                    .put("end_ns", one.endNs())
                    .put("worker_id", one.worker());
            if (one.task() != null) {
                item.put("task_id", one.task()).put("spawn_loc", one.location());
            }
            one.values().forEach(item::putPOJO);
        }
        return json;
    }
}
