package dev.pollwatch.diagnose;

import static dev.pollwatch.diagnose.Scene.HERE;
import static dev.pollwatch.diagnose.Scene.MS;
import static dev.pollwatch.diagnose.Scene.S;
import static dev.pollwatch.diagnose.Scene.THERE;
import static dev.pollwatch.diagnose.Scene.US;
import static dev.pollwatch.diagnose.Scene.findings;
import static dev.pollwatch.diagnose.Scene.run;
import static dev.pollwatch.diagnose.Scene.severity;
import static dev.pollwatch.support.TraceWriter.opened;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pollwatch.diagnose.load.QueueDepth;
import dev.pollwatch.diagnose.load.SchedulingDelay;
import dev.pollwatch.diagnose.load.WorkerImbalance;
import dev.pollwatch.diagnose.machine.CpuContention;
import dev.pollwatch.diagnose.machine.IdleWithWork;
import dev.pollwatch.diagnose.machine.KernelWait;
import dev.pollwatch.diagnose.memory.TaskLeak;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.rule.Severity;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import dev.pollwatch.trace.FieldType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each row of cases puts one condition of a detector just on either side of its threshold. */
class WindowDetectorsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "10,500,5000001,WARNING",
        "10,500,5000000,",
        "9,10,6000000,",
        "10,501,6000000,",
        "10,10,50000000,WARNING",
        "10,10,50000001,CRITICAL"
    })
    void schedulingDelay(int slow, int polls, long delayNs, Severity expected) throws IOException {
        TraceWriter trace = opened(0);
        for (int i = 0; i < polls; i++) {
            long startNs = S + i * MS;
            trace.wake(startNs - (i < slow ? delayNs : US), 0, i + 1).poll(startNs, startNs + US, 0, i + 1, HERE);
        }
        assertThat(severity(run(folder, trace), SchedulingDelay.KIND)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "10,1000,101,WARNING",
        "10,1000,100,",
        "9,10,500,",
        "10,1001,500,",
        "10,10,1000,WARNING",
        "10,10,1001,CRITICAL"
    })
    void queueDepth(int deep, int readings, int depth, Severity expected) throws IOException {
        TraceWriter trace = opened(0);
        for (int i = 0; i < readings; i++) {
            trace.queue(S + i * MS, "main", i < deep ? depth : 0, 5);
        }
        assertThat(severity(run(folder, trace), QueueDepth.KIND)).isEqualTo(expected);
    }

    @Test
    void aQueueIsJudgedInItsOwnRuntime() throws IOException {
        String first64 = IntStream.range(0, 64).mapToObj(String::valueOf).collect(Collectors.joining(","));
        TraceWriter trace = opened(0, "runtime.main", first64, "runtime.io", "64,65,66,67");
        for (int i = 1; i <= 20; i++) {
            trace.queue(i * 10 * MS, "main", 0, 5).queue(i * 10 * MS, "io", 300, 400);
        }
        LocalRun run = run(folder, trace);

        assertThat(run.findings)
                .extracting(Finding::kind, Finding::runtime)
                .containsExactly(tuple(QueueDepth.KIND, "io"));
        assertThat(run.windows)
                .filteredOn(row -> row.table() == Table.RUNTIME_WINDOWS)
                .extracting(row -> row.get("runtime"), row -> row.get("workers"), row -> row.get("max_global_queue"))
                .containsExactlyInAnyOrder(tuple("main", 64L, 0L), tuple("io", 4L, 300L));
    }

    @Test
    void anOldRecordersQueueBelongsToItsOneRuntime() throws IOException {
        TraceWriter trace = opened(0, "runtime.main", "0");
        for (int i = 1; i <= 10; i++) {
            trace.event("QueueSampleEvent", i * 10 * MS, TraceWriter.field("global_queue", FieldType.U8, 200));
        }
        assertThat(run(folder, trace).findings)
                .extracting(Finding::kind, Finding::runtime)
                .containsExactly(tuple(QueueDepth.KIND, "main"));
    }

    @ParameterizedTest
    @CsvSource({"10,50000000,1,WARNING", "10,49999999,1,", "9,90000000,1,", "10,90000000,0,"})
    void idleWithWork(int parks, long parkedNs, int queued, Severity expected) throws IOException {
        TraceWriter trace = opened(0, "runtime.main", "0").queue(1, "main", queued, 5);
        for (int i = 1; i <= parks; i++) {
            trace.park(i * 100 * MS, 0, 100, i * S).unpark(i * 100 * MS + parkedNs, 0, 100, i * S, null);
        }
        assertThat(severity(run(folder, trace.seal(10 * S, true)), IdleWithWork.KIND))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"1000,333,5000000,INFO", "1002,334,5000000,", "1000,333,4999999,", "1000,0,5000000,"})
    void workerImbalance(int most, int least, long durationNs, Severity expected) throws IOException {
        TraceWriter trace = opened(0, "runtime.main", "0,1");
        for (int i = 1; i <= most; i++) {
            trace.poll(i * 9 * MS, i * 9 * MS + durationNs, 0, 1, HERE);
            if (i <= least) {
                trace.poll(i * 9 * MS, i * 9 * MS + US, 1, 2, THERE);
            }
        }
        assertThat(severity(run(folder, trace.seal(10 * S, true)), WorkerImbalance.KIND))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "10,100,1000001,INFO",
        "10,100,1000000,",
        "9,10,2000000,",
        "10,101,2000000,",
        "10,10,10000000,INFO",
        "10,10,10000001,WARNING"
    })
    void kernelWait(int slow, int readings, long waitNs, Severity expected) throws IOException {
        TraceWriter trace = opened(0);
        for (int i = 0; i < readings; i++) {
            trace.unpark(S + i * 20 * MS, 0, 100, 0, i < slow ? waitNs : 0);
        }
        assertThat(severity(run(folder, trace), KernelWait.KIND)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "10,100,2000000,999999,WARNING",
        "10,100,2000000,1000000,",
        "10,100,1000000,0,",
        "9,10,2000000,0,",
        "10,101,2000000,0,"
    })
    void cpuContention(int starved, int periods, long wallNs, long cpuNs, Severity expected) throws IOException {
        TraceWriter trace = opened(0);
        for (int i = 0; i < periods; i++) {
            long fromNs = S + i * 10 * MS;
            trace.unpark(fromNs, 0, 100, fromNs, null)
                    .park(fromNs + wallNs, 0, 100, fromNs + (i < starved ? cpuNs : wallNs));
        }
        assertThat(severity(run(folder, trace), CpuContention.KIND)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "200 260 330 400,true", "200 260 330 399,false", // doubled
        "10 40 70 110,true", "10 40 70 109,false", // by 100 tasks
        "10 200 400,false", "10 200 400 400 600,false", // three times in a row
        "10 5000 5001 5002,false" // a step at start-up
    })
    void taskLeak(String floors, boolean leaks) throws IOException {
        TraceWriter trace = opened(0);
        long windowNs = 0;
        for (String floor : floors.split(" ")) {
            // Each window also has a burst, higher than the last, that drains.
            trace.queue(windowNs + S, "main", 0, Integer.parseInt(floor))
                    .queue(windowNs + 2 * S, "main", 0, 9_000 + (int) (windowNs / MS));
            windowNs += 10 * S;
        }
        assertThat(severity(run(folder, trace), TaskLeak.KIND)).isEqualTo(leaks ? Severity.WARNING : null);
    }

    @Test
    void anOldRecordersLeakShowsInSpawnsThoughPoolTasksEndUnannounced() throws IOException {
        TraceWriter trace = opened(0);
        for (int i = 1; i < 400; i++) {
            long timeNs = i * 100 * MS;
            trace.spawn(timeNs, 3 * i, HERE, true)
                    .spawn(timeNs, 3 * i + 1, THERE, true)
                    .terminate(timeNs + MS, 3 * i + 1)
                    .terminate(timeNs + MS, 3 * i + 2);
        }
        assertThat(run(folder, trace).findings)
                .extracting(Finding::kind, Finding::location)
                .containsExactly(tuple(TaskLeak.KIND, HERE));
    }

    @Test
    void aTraceThatBeginsMidLifeKeepsItsAliveTasksAndHasNoLeak() throws IOException {
        TraceWriter trace = opened(0);
        for (int i = 1; i <= 50; i++) {
            trace.queue(i * S, "main", 0, 5_000)
                    .queue(i * S, "io", 0, 200)
                    .terminate(i * 100 * MS, i)
                    .spawn(i * S, 100 + i, HERE, true);
        }
        LocalRun run = run(folder, trace);

        assertThat(run.findings).isEmpty();
        assertThat(run.windows.stream()
                        .filter(row -> row.table() == Table.RUNTIME_WINDOWS)
                        .collect(Collectors.groupingBy(
                                row -> row.get("window_start_ns"),
                                Collectors.summingLong(row -> row.number("alive_tasks"))))
                        .values())
                .hasSize(6)
                .containsOnly(5_200L);
    }

    @Test
    void missingDamagedAndEmptySegmentsAreIncompleteData() throws IOException {
        LocalRun run = run(
                folder,
                opened(0).poll(S, S + US, 0, 1, HERE).seal(10 * S, true),
                null,
                opened(20 * S).seal(30 * S, true),
                opened(30 * S).poll(31 * S, 31 * S + US, 0, 1, HERE).raw(2));
        assertThat(findings(run, IncompleteData.KIND))
                .extracting(Finding::cause, Finding::severity)
                .containsExactly(
                        tuple("missing", Severity.WARNING),
                        tuple("empty", Severity.INFO),
                        tuple("truncated", Severity.WARNING));
        assertThat(findings(run, IncompleteData.KIND).get(0).cases().startNs())
                .as("the gap began after the first segment")
                .isBetween(TraceWriter.WALL_NS + S, TraceWriter.WALL_NS + 10 * S);
    }
}
