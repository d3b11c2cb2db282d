package dev.pollwatch.app.analyze;

import static dev.pollwatch.app.analyze.Printed.column;
import static dev.pollwatch.app.analyze.Printed.json;
import static dev.pollwatch.app.analyze.Printed.text;
import static dev.pollwatch.diagnose.Scene.HERE;
import static dev.pollwatch.diagnose.Scene.MS;
import static dev.pollwatch.diagnose.Scene.S;
import static dev.pollwatch.diagnose.Scene.THERE;
import static dev.pollwatch.diagnose.Scene.US;
import static dev.pollwatch.diagnose.Scene.boot;
import static dev.pollwatch.diagnose.Scene.profiled;
import static dev.pollwatch.support.TraceWriter.opened;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AnalysisTest {
    @TempDir
    Path folder;

    @Test
    void aTraceWithNoEventsHasAnEmptySummary() throws IOException {
        JsonNode summary = analyze(opened(0));

        assertThat(summary.required("events").longValue()).isZero();
        assertThat(summary.required("duration_ns").longValue()).isZero();
        assertThat(summary.required("workers")).isEmpty();
        assertThat(summary.at("/global_queue/max").isNull()).isTrue();
        assertThat(text(boot(folder, opened(0)))).contains("UNKNOWN", "no data");
    }

    @Test
    void aQueueReadingHoldsUntilTheNext() throws IOException {
        TraceWriter trace = opened(0, "runtime.main", "0,1,2,3")
                .queue(100 * MS, "main", 5, 9)
                .queue(300 * MS, "main", 2, 9);
        long[] unparksMs = {50, 100, 200, 400};
        for (int worker = 0; worker < unparksMs.length; worker++) {
            trace.park(1, worker, 100 + worker, 0).unpark(unparksMs[worker] * MS, worker, 100 + worker, 0, null);
        }
        JsonNode summary = analyze(trace);

        assertThat(column(summary.at("/idle_with_queued_work/cases"), "worker_id"))
                .containsExactly(3L, 2L, 1L);
        assertThat(column(summary.at("/idle_with_queued_work/cases"), "queued")).containsExactly(2L, 5L, 5L);
        assertThat(summary.at("/global_queue/max").longValue()).isEqualTo(5);
        assertThat(summary.at("/global_queue/mean").doubleValue()).isEqualTo(3.5);
    }

    @Test
    void aParkIsIdleOnlyBesideQueuedWorkAndWhenOverAMillisecond() throws IOException {
        JsonNode idle = analyze(opened(0)
                        .queue(MS, "", 3, 9)
                        .park(2 * MS, 0, 100, 0)
                        .unpark(7 * MS, 0, 100, 0, null)
                        .park(8 * MS, 0, 100, 0)
                        .unpark(9 * MS, 0, 100, 0, null)
                        .queue(10 * MS, "", 0, 9)
                        .park(11 * MS, 0, 100, 0)
                        .unpark(16 * MS, 0, 100, 0, null))
                .required("idle_with_queued_work");

        assertThat(column(idle.get("cases"), "queued")).containsExactly(3L);
        assertThat(idle.get("sum_ns").longValue()).isEqualTo(5 * MS);
    }

    @Test
    void theLastWakeMeasureStopsAtASecondAndTheSchedulingDelayDoesNot() throws IOException {
        JsonNode summary = analyze(opened(0)
                .wake(S, 0, 1)
                .poll(3 * S, 3 * S + 1, 0, 1, HERE)
                .wake(4 * S, 0, 2)
                .poll(5 * S, 5 * S + 1, 0, 2, HERE)
                .wake(6 * S, 0, 3)
                .poll(7 * S - 1, 7 * S, 0, 3, HERE));

        assertThat(column(summary.at("/last_wake_delays/cases"), "delay_ns")).containsExactly(S - 1);
        assertThat(column(summary.at("/scheduling_delays/cases"), "delay_ns")).containsExactly(2 * S, S, S - 1);
    }

    @Test
    void theLastWakeMeasureTakesTheLatestWakeEvenOneAtTheStart() throws IOException {
        JsonNode summary = analyze(opened(0)
                .wake(S, 0, 1)
                .wake(S + 4 * MS, 0, 1)
                .poll(S + 9 * MS, S + 10 * MS, 0, 1, HERE)
                .wake(2 * S, 0, 2)
                .poll(2 * S + 5 * MS - 1, 2 * S + 6 * MS, 0, 2, HERE)
                .wake(3 * S, 0, 3)
                .start(3 * S + MS, 0, 3, HERE)
                .wake(3 * S + MS, 0, 3));

        assertThat(column(summary.at("/last_wake_delays/cases"), "delay_ns")).containsExactly(5 * MS, 5 * MS - 1);
        assertThat(column(summary.at("/slow_wakes/cases"), "task_id")).containsExactly(1L);
    }

    @Test
    void longPollsAndKernelWaitsAreListedFromTheirThresholdsWithTheirWorkers() throws IOException {
        TraceWriter trace = opened(0);
        for (int excess = -1; excess <= 1; excess++) {
            long timeNs = (2 + excess) * S;
            int worker = Math.abs(excess);
            trace.unpark(timeNs, worker, 100 + worker, 0, MS + excess)
                    .poll(timeNs, timeNs + 10 * MS + excess, worker, 1, HERE);
        }
        JsonNode summary = analyze(trace);

        assertThat(column(summary.at("/long_polls/cases"), "duration_ns")).containsExactly(10 * MS + 1, 10 * MS);
        assertThat(column(summary.at("/long_polls/cases"), "worker_id")).containsExactly(1L, 0L);
        assertThat(column(summary.at("/kernel_waits/cases"), "wait_ns")).containsExactly(MS + 1, MS);
        assertThat(column(summary.at("/kernel_waits/cases"), "worker_id")).containsExactly(1L, 0L);
    }

    @Test
    void aKernelWaitEndsAtItsUnpark() throws IOException {
        Path boot = boot(folder, opened(0).park(S, 0, 100, 0).unpark(10 * S, 0, 100, 0, 2_000_000L));
        assertThat(column(json(boot).at("/kernel_waits/cases"), "start_ns"))
                .containsExactly(TraceWriter.WALL_NS + 9_998 * MS);
        assertThat(text(boot)).containsPattern("2.00 ms .* 2026-06-01T00:00:09.998Z");
    }

    @Test
    void anUnreadKernelWaitIsNoZero() throws IOException {
        TraceWriter trace = opened(0, "sched.wait_sample_rate", "10");
        for (int i = 1; i <= 10; i++) {
            trace.unpark(i * 100 * MS, 0, 100, 0, i == 4 ? Long.valueOf(5 * MS) : null);
        }
        Path boot = boot(folder, trace.unpark(2 * S, 1, 101, 0, null));

        JsonNode workers = json(boot).required("workers");
        assertThat(column(workers, "sched_wait_readings")).containsExactly(1L, 0L);
        assertThat(workers.at("/0/mean_sched_wait_ns").doubleValue()).isEqualTo(5e6);
        assertThat(workers.at("/1/sched_wait_ns").isNull()).isTrue();
        assertThat(text(boot)).contains("one park in 10 (coverage 9.1%)", "DIAL9_SCHED_WAIT_SAMPLE_RATE=1");
    }

    @Test
    void pollsWithNoWakesHaveNoDelayAndSayHowToGetOne() throws IOException {
        TraceWriter trace = opened(0);
        IntStream.rangeClosed(1, 1_000).forEach(i -> trace.poll(i * MS, i * MS + US, 0, 1, HERE));
        Path boot = boot(folder, trace);

        assertThat(json(boot).at("/scheduling_delays/max_ns").isNull()).isTrue();
        assertThat(json(boot).at("/coverage/not_measured").findValuesAsText("name"))
                .containsExactly(
                        "scheduling_delay", "cpu_profile", "spawns", "requests", "allocations", "blocking_pool");
        assertThat(text(boot))
                .contains(
                        "scheduling delay was not measured",
                        "1,000 polls (coverage 0.0%)",
                        "dial9::spawn",
                        "DIAL9_CPU_PROFILE_ENABLED");
    }

    @Test
    void aFullyInstrumentedRuntimeIsBlindOnlyToRequestsAndTheBlockingPool() throws IOException {
        TraceWriter trace = opened(
                0, "cpu.profile.enabled", "true", "sched.profile.enabled", "true", "sched.wait_sample_rate", "1");
        assertThat(analyze(trace.unpark(MS, 0, 100, 0, 0L)
                                .spawn(MS, 1, HERE, true)
                                .poll(2 * MS, 3 * MS, 0, 1, HERE))
                        .at("/coverage")
                        .required("not_measured")
                        .findValuesAsText("name"))
                .containsExactly("requests", "allocations", "blocking_pool");
    }

    @Test
    void aProfilerThatFailedToStartIsQuotedAndNotCalledOff() throws IOException {
        TraceWriter trace =
                opened(0, "cpu.profile.enabled", "true", "cpu.profile.start_error", "Operation not permitted");
        assertThat(text(boot(folder, trace.poll(S, S + US, 0, 1, HERE))))
                .contains("failed to start: Operation not permitted", "perf_event_paranoid")
                .doesNotContain("profiler is off");
    }

    @Test
    void aMissingSegmentLeavesTheVerdictOpen() throws IOException {
        JsonNode summary = json(boot(
                folder,
                opened(0).poll(S, S + 1, 0, 1, HERE),
                null,
                opened(20 * S).poll(21 * S, 21 * S + 1, 0, 1, HERE)));
        assertThat(summary.at("/verdict/level").asText()).isEqualTo("unknown");
        assertThat(summary.at("/coverage/not_measured").findValuesAsText("name"))
                .contains("missing_segments");
    }

    @Test
    void aProfileWithNoTokioEventsIsStillSummarised() throws IOException {
        TraceWriter trace = opened(0);
        IntStream.rangeClosed(1, 100).forEach(i -> trace.sample(i * 10 * MS, 100, true, "app::crunch", "app::main"));
        Path boot = boot(folder, trace);

        assertThat(LocalRun.of(boot).samples).hasSize(100);
        assertThat(json(boot).required("duration_ns").longValue())
                .as("symbols carry time 0")
                .isEqualTo(990 * MS);
        assertThat(text(boot))
                .contains("Polls, delays and wakes: no data", "100  app::crunch")
                .doesNotContain("profiler is off");
    }

    @Test
    void aRuntimeThatMovesBetweenThreadsKeepsItsUnpolledCpu() throws IOException {
        JsonNode summary = analyze(profiled(0)
                .unpark(S, 0, 100, 0, null)
                .sample(S + MS, 100, true, "app::root")
                .poll(2 * S, 2 * S + MS, 0, 1, HERE)
                .park(3 * S, 0, 100, 2 * S)
                .unpark(6 * S, 0, 200, 0, null)
                .sample(7 * S, 200, true, "app::root")
                .sample(7 * S, 100, true, "app::other")
                .park(8 * S, 0, 200, 2 * S));

        assertThat(summary.at("/samples/between_polls/cpu_samples").longValue()).isEqualTo(2);
        assertThat(summary.at("/samples/off_runtime/cpu_samples").longValue()).isEqualTo(1);
        assertThat(summary.required("findings").findValuesAsText("kind")).containsOnly("unpolled_work");
    }

    @Test
    void anActivePeriodStaysOnOneThreadAndItsRatioStopsAtOne() throws IOException {
        JsonNode periods = analyze(
                        opened(0)
                                .unpark(100, 0, 1, 0, null)
                                .park(200, 0, 1, 25)
                                .unpark(300, 0, 1, 25, null)
                                .park(400, 0, 1, 225)
                                .unpark(500, 0, 1, 225, null)
                                .park(500, 0, 1, 225)
                                .unpark(600, 0, 1, 225, null)
                                .park(700, 0, 2, 300),
                        "--limit",
                        "all")
                .required("active_periods");

        assertThat(periods.get("cases").findValues("ratio"))
                .extracting(JsonNode::doubleValue)
                .containsExactly(0.25, 1.0, 1.0);
        assertThat(periods.get("ratio_under_half").longValue()).isEqualTo(1);
    }

    @Test
    void locationsGoByTextAndIncludeAPollThatNeverEnds() throws IOException {
        JsonNode locations = analyze(opened(0)
                        .poll(10, 20, 0, 1, HERE)
                        .batch()
                        .poll(30, 60, 0, 2, THERE)
                        .batch()
                        .start(70, 0, 2, THERE))
                .required("spawn_locations");

        assertThat(locations.findValuesAsText("spawn_loc")).containsExactly(THERE, HERE);
        assertThat(column(locations, "polls")).containsExactly(2L, 1L);
        assertThat(column(locations, "mean_poll_ns")).containsExactly(30L, 10L);
    }

    @ParameterizedTest
    @CsvSource({"0,0", "3,3", "all,25"})
    void theLimitShortensListsAndLeavesTheirCounts(String limit, int listed) throws IOException {
        TraceWriter trace = opened(0);
        IntStream.rangeClosed(1, 25).forEach(i -> trace.poll(i * S, i * S + 10 * MS + i, 0, i, HERE));
        JsonNode polls = analyze(trace, "--limit", limit).required("long_polls");

        assertThat(polls.get("count").longValue()).isEqualTo(25);
        assertThat(column(polls.get("cases"), "task_id"))
                .isEqualTo(LongStream.range(0, listed).map(i -> 25 - i).boxed().toList());
    }

    private JsonNode analyze(TraceWriter trace, String... flags) throws IOException {
        return json(boot(folder, trace), flags);
    }
}
