package dev.pollwatch.rebuild.polls;

import static dev.pollwatch.support.TraceWriter.field;
import static dev.pollwatch.support.TraceWriter.varint;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.LocalRun.Poll;
import dev.pollwatch.support.LocalRun.Sample;
import dev.pollwatch.support.Results;
import dev.pollwatch.support.TraceWriter;
import dev.pollwatch.trace.FieldType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SampleRulesTest {
    private static final String HERE = "src/main.rs:1:1";
    private static final long MS = 1_000_000L;

    private final TraceWriter trace = TraceWriter.opened(1);

    @TempDir
    private Path folder;

    @Test
    void aPollHoldsItsStartButNotItsEnd() throws IOException {
        trace.unpark(5, 0, 100, 0, null).poll(10, 50, 0, 7, HERE).poll(80, 90, 0, 7, HERE);
        trace.sample(10, 100, true, "f")
                .sample(49, 100, false, "f")
                .sample(50, 100, true, "f")
                .sample(60, 100, true, "f");

        LocalRun run = run(trace);

        assertThat(run.samples)
                .extracting(Sample::worker, Sample::task, Sample::pollStartNs, Sample::pollDurationNs)
                .containsExactly(
                        tuple(0, 7L, 10L, 40L),
                        tuple(0, 7L, 10L, 40L),
                        tuple(0, null, null, null),
                        tuple(0, null, null, null));
        assertThat(run.polls)
                .extracting(Poll::cpuSamples, Poll::schedSamples)
                .containsExactly(tuple(1, 1), tuple(0, 0));
    }

    @Test
    void neitherThreadIsAWorkerWhileBlockInPlaceHandsOver() throws IOException {
        trace.unpark(1, 0, 100, 0, null).park(50 * MS, 0, 200, 9 * MS).unpark(55 * MS, 0, 200, 9 * MS, null);
        trace.sample(25 * MS, 100, true, "f")
                .sample(25 * MS, 200, true, "f")
                .sample(60 * MS, 200, true, "f")
                .sample(61 * MS, 100, true, "f");

        LocalRun run = run(trace);

        assertThat(run.samples).extracting(Sample::worker).containsExactly(null, null, 0, null);
        assertThat(run.windows)
                .filteredOn(row -> row.table() == Table.WORKER_WINDOWS)
                .extracting(row -> row.get("active_periods"), row -> row.get("active_cpu_ns"))
                .containsExactly(tuple(0L, null));
    }

    @Test
    void aThreadsFirstParkSpeaksForOneSecondBeforeIt() throws IOException {
        trace.sample(2000 * MS - 1, 100, true, "f")
                .sample(2000 * MS, 100, true, "f")
                .park(3000 * MS, 0, 100, 0);

        assertThat(run(trace).samples).extracting(Sample::worker).containsExactly(null, 0);
    }

    @Test
    void workersWhoseIdsLookLikeSentinelsKeepTheirSamples() throws IOException {
        trace.wake(2, 9, 255);
        for (int worker : new int[] {253, 254, 255, 300}) {
            trace.batch()
                    .unpark(5, worker, 1000 + worker, 0, null)
                    .poll(10, 50, worker, worker, HERE)
                    .sample(20, 1000 + worker, true, "f");
        }

        LocalRun run = run(trace);

        assertThat(run.samples)
                .extracting(Sample::thread, Sample::worker, Sample::task)
                .containsExactlyInAnyOrder(
                        tuple(1253, 253, 253L), tuple(1254, 254, 254L), tuple(1255, 255, 255L), tuple(1300, 300, 300L));
        assertThat(run.polls)
                .extracting(Poll::worker, Poll::cpuSamples, Poll::waker)
                .containsExactly(tuple(253, 1, null), tuple(254, 1, null), tuple(255, 1, 9L), tuple(300, 1, null));
    }

    @Test
    void whereParksNameNoThreadASamplesOwnWorkerCounts() throws IOException {
        trace.event("WorkerUnparkEvent", 5, varint("worker_id", 3), varint("cpu_time_ns", 0))
                .poll(10, 50, 3, 7, HERE);
        long timeNs = 20;
        for (int worker : new int[] {3, 254, 255}) {
            trace.event(
                    "CpuSampleEvent",
                    timeNs++,
                    varint("worker_id", worker),
                    field("tid", FieldType.U32, 100),
                    field("source", FieldType.U8, 0),
                    field("callchain", FieldType.STACK, List.of(0x10L)));
        }

        assertThat(run(trace).samples)
                .extracting(Sample::worker, Sample::task)
                .containsExactly(tuple(3, 7L), tuple(null, null), tuple(null, null));
    }

    @Test
    void aThreadKeepsItsWorkerFromAnEarlierSegment() throws IOException {
        trace.unpark(5, 2, 100, 0, null).seal(10_000 * MS, true);
        TraceWriter next = TraceWriter.opened(10_000 * MS)
                .poll(15_000 * MS, 15_002 * MS, 2, 7, HERE)
                .sample(15_001 * MS, 100, true, "f");

        assertThat(run(trace, next).samples)
                .extracting(Sample::worker, Sample::task)
                .containsExactly(tuple(2, 7L));
    }

    @Test
    void anEmptyStackIsDroppedAndCounted() throws IOException {
        LocalRun run = run(trace.sample(10, 100, true).sample(20, 100, true, "f"));

        assertThat(run.samples).extracting(Sample::timeNs).containsExactly(20L);
        assertThat(Results.count(run, Anomaly.EMPTY_STACKS)).isOne();
    }

    private LocalRun run(TraceWriter... segments) throws IOException {
        return LocalRun.of(Results.boot(folder, segments));
    }
}
