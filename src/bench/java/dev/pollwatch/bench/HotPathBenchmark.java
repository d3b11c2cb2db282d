package dev.pollwatch.bench;

import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.rebuild.polls.PollRows;
import dev.pollwatch.store.parquet.ColumnarFile;
import dev.pollwatch.store.parquet.PollColumns;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.trace.FallbackTelemetry;
import dev.pollwatch.trace.OrderedEvents;
import dev.pollwatch.trace.ScanMemory;
import dev.pollwatch.trace.ScannedTrace;
import dev.pollwatch.trace.TraceScanner;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.parquet.io.LocalOutputFile;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/** The time per event of each hot path, on one busy segment. {@code bench/jmh} runs it. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(HotPathBenchmark.EVENTS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(1)
public class HotPathBenchmark {
    static final int EVENTS = 600_000;

    private final WireWriter wire = new WireWriter();
    private final List<EventBlock> blocks = new ArrayList<>();
    private final List<PollRows> polls = new ArrayList<>();
    private byte[] trace;

    @Setup(Level.Trial)
    public void prepare() throws IOException {
        TraceWriter segment = Workloads.segment(0, 2, EVENTS / 6, 6_000, true, Workloads::wakeAndPoll);
        trace = segment.bytes();
        OrderedEvents events = scan().events();
        for (EventBlock block; (block = events.next()) != null; ) {
            blocks.add(block);
        }
        java.nio.file.Path file = segment.writeTo(Files.createTempFile("pollwatch-bench", ".bin"));
        new LocalRun(Settings.DEFAULT, LocalRun.DEFAULT_LIMITS) {
            @Override
            public void polls(PollRows rows) {
                HotPathBenchmark.this.polls.addAll(PollColumns.byPartition(rows.filter(row -> true)));
            }
        }.read(file);
        Files.delete(file);
    }

    @Benchmark
    public ScannedTrace scan() {
        return TraceScanner.scan(
                trace, trace.length, 1 << 30, FallbackTelemetry.off(), new ScanMemory(), AttributeRules.DEFAULT, 0);
    }

    @Benchmark
    public void scanDecodeAndMerge(Blackhole sink) {
        OrderedEvents events = scan().events();
        for (EventBlock block; (block = events.next()) != null; ) {
            sink.consume(block);
            block.recycle();
        }
    }

    @Benchmark
    public void serializeAndDeserialize(Blackhole sink) {
        for (EventBlock block : blocks) {
            wire.clear();
            block.write(wire);
            sink.consume(new WireReader(wire.array(), wire.size()).whole(EventBlock::read));
        }
    }

    @Benchmark
    public void writeParquet() throws IOException {
        java.nio.file.Path file = Files.createTempDirectory("pollwatch-bench").resolve("polls.parquet");
        ColumnarFile parquet = new ColumnarFile(Table.POLLS, new LocalOutputFile(file));
        for (PollRows rows : polls) {
            PollColumns.write(rows, parquet);
        }
        parquet.finish();
        Files.delete(file);
        Files.delete(file.getParent());
    }
}
