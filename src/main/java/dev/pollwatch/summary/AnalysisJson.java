package dev.pollwatch.summary;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.pollwatch.stats.Measure;
import dev.pollwatch.stats.Stats;
import dev.pollwatch.table.Column;
import dev.pollwatch.table.Row;
import dev.pollwatch.text.Json;
import dev.pollwatch.timeline.ProcessView;
import java.io.IOException;
import java.io.Writer;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IORunnable;
import org.jspecify.annotations.Nullable;

/** An analysis as one JSON object on one line. What was not measured is null. */
public final class AnalysisJson {
    private final Analysis analysis;
    private final JsonGenerator json;

    private AnalysisJson(Analysis analysis, JsonGenerator json) {
        this.analysis = analysis;
        this.json = json;
    }

    public static void print(Analysis analysis, Writer out) throws IOException {
        try (JsonGenerator json = Json.generator(out)) {
            json.writeStartObject();
            new AnalysisJson(analysis, json).write();
            json.writeEndObject();
            json.writeRaw('\n');
        }
    }

    private void write() throws IOException {
        put("service", analysis.process.service());
        put("host", analysis.process.host());
        put("boot_id", analysis.process.bootId());
        Verdict verdict = analysis.verdict();
        object(
                "verdict",
                () -> {
                    put("level", verdict.level().toString());
                    put("headline", verdict.headline());
                });
        array("findings", analysis.problems.ranked(), this::finding);
        put("events", analysis.totals.events());
        put("start_ns", analysis.startWallNs());
        put("duration_ns", analysis.durationNs());
        object("coverage", this::coverage);
        object(
                "global_queue",
                () -> {
                    queue(analysis.queue);
                    array("runtimes", analysis.runtimes().entrySet(), this::runtime);
                });
        array("workers", analysis.workers.workers(), this::worker);
        array("spawn_locations", analysis.polls.locations(), this::location);
        pollLists(analysis.polls, analysis.criteria);
        workerLists(analysis.workers, analysis.criteria);
        object("samples", this::samples);
        map("thread_names", analysis.samples.threadNames());
        map("metadata", analysis.metadata());
        map("application_events", analysis.otherEvents());
    }

    private void finding(Row problem) throws IOException {
        for (Column column : problem.table().columns()) {
            put(column.name(), problem.get(column.name()));
        }
    }

    private void coverage() throws IOException {
        Totals totals = analysis.totals;
        map("segments", totals.statuses());
        json.writeArrayFieldStart("damage");
        for (String damage : totals.damage()) {
            json.writeString(damage);
        }
        json.writeEndArray();
        put("polls", totals.polls());
        for (String count :
                List.of(
                        "measured_polls",
                        "uninstrumented_polls",
                        "unparks",
                        "kernel_wait_readings")) {
            put(count, totals.count(count));
        }
        map("anomalies", totals.anomalies());
        array(
                "not_measured",
                BlindSpot.in(totals),
                spot -> {
                    put("name", spot.name());
                    put("what", spot.what());
                    put("remedy", spot.remedy());
                });
    }

    private void queue(Stats stats) throws IOException {
        put("readings", stats.get(Measure.GLOBAL_QUEUE_READINGS));
        put("max", stats.value(Measure.MAX_GLOBAL_QUEUE));
        put("mean", Analysis.meanDepth(stats));
    }

    private void runtime(Map.Entry<String, Stats> runtime) throws IOException {
        put("runtime", ProcessView.nameOrNull(runtime.getKey()));
        queue(runtime.getValue());
        put("max_alive_tasks", runtime.getValue().value(Measure.ALIVE_TASKS));
    }

    private void worker(WorkerSummary.Worker worker) throws IOException {
        put("worker_id", worker.id);
        put("runtime", worker.runtime());
        put("observed_ns", worker.observedNs());
        pollTimes(worker.polls(), worker.pollTime);
        put("parks", worker.parks());
        put("unparks", worker.unparks());
        put("max_local_queue", worker.maxLocalQueue());
        put("sched_wait_readings", worker.kernelWait.count());
        put("sched_wait_ns", worker.kernelWait.count() == 0 ? null : worker.kernelWait.sum());
        put("mean_sched_wait_ns", worker.kernelWait.mean());
        put("max_sched_wait_ns", worker.kernelWait.max());
    }

    private void location(PollSummary.Location location) throws IOException {
        put("spawn_loc", location.name);
        pollTimes(location.polls(), location.pollTime);
        put("measured_polls", location.delay.count());
        put("mean_delay_ns", location.delay.mean());
        put("max_delay_ns", location.delay.max());
    }

    private void pollTimes(long started, Tally time) throws IOException {
        put("polls", started);
        put("proven_polls", time.count());
        put("poll_time_ns", time.sum());
        put("mean_poll_ns", time.mean());
        put("max_poll_ns", time.max());
    }

    private void pollLists(PollSummary polls, Criteria criteria) throws IOException {
        times("long_polls", polls.longPolls, () -> put("threshold_ns", criteria.longPollNs()));
        times(
                "scheduling_delays",
                polls.schedulingDelays,
                () -> {
                    put("p50_ns", polls.delayQuantileNs(0.5));
                    put("p99_ns", polls.delayQuantileNs(0.99));
                });
        times("last_wake_delays", analysis.lastWakes.all, () -> {});
        times(
                "slow_wakes",
                analysis.lastWakes.slow,
                () -> put("threshold_ns", criteria.wakeDelayNs()));
        ranking(
                "sampled_polls",
                polls.sampledPolls,
                () -> {
                    put("cpu_samples", polls.cpuSamples());
                    put("sched_samples", polls.schedSamples());
                });
    }

    private void workerLists(WorkerSummary workers, Criteria criteria) throws IOException {
        ranking(
                "active_periods",
                workers.activePeriods,
                () -> {
                    put("wall_ns", workers.activeWall.sum());
                    put("cpu_ns", workers.activeCpu.sum());
                    put("ratio_under_half", workers.ratioUnderHalf());
                });
        times("idle_with_queued_work", workers.idleWithWork, () -> {});
        times(
                "kernel_waits",
                workers.kernelWaits,
                () -> put("threshold_ns", criteria.kernelWaitNs()));
    }

    private void samples() throws IOException {
        for (SampleSummary.Place place : SampleSummary.Place.values()) {
            object(
                    place.name().toLowerCase(Locale.ROOT),
                    () -> {
                        put("cpu_samples", analysis.samples.cpu(place));
                        put("sched_samples", analysis.samples.sched(place));
                    });
        }
        array(
                "functions",
                analysis.samples.hottest(analysis.criteria.limit()),
                function -> {
                    put("function", function.getKey());
                    put("cpu_samples", function.getValue());
                });
    }

    private void times(String key, Ranking ranking, IORunnable more) throws IOException {
        ranking(
                key,
                ranking,
                () -> {
                    put("sum_ns", ranking.sum());
                    put("max_ns", ranking.max());
                    more.run();
                });
    }

    private void ranking(String key, Ranking ranking, IORunnable sums) throws IOException {
        object(
                key,
                () -> {
                    put("count", ranking.count());
                    sums.run();
                    array("cases", ranking.cases(), this::example);
                });
    }

    private void example(Case example) throws IOException {
        put("start_ns", example.startNs());
        put("end_ns", example.endNs());
        put("worker_id", example.worker());
        if (example.task() != null) {
            put("task_id", example.task());
            put("spawn_loc", example.location());
        }
        entries(example.values());
    }

    private <T> void array(String key, Collection<T> items, IOConsumer<T> fields)
            throws IOException {
        json.writeArrayFieldStart(key);
        for (T item : items) {
            json.writeStartObject();
            fields.accept(item);
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    private void object(String key, IORunnable fields) throws IOException {
        json.writeObjectFieldStart(key);
        fields.run();
        json.writeEndObject();
    }

    private void map(String key, Map<?, ?> entries) throws IOException {
        object(key, () -> entries(entries));
    }

    private void entries(Map<?, ?> entries) throws IOException {
        for (Map.Entry<?, ?> entry : entries.entrySet()) {
            put(entry.getKey().toString(), entry.getValue());
        }
    }

    private void put(String key, @Nullable Object value) throws IOException {
        json.writeObjectField(key, value);
    }
}
