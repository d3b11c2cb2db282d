package dev.pollwatch.store.parquet;

import dev.pollwatch.base.wire.ArrayPool;
import dev.pollwatch.rebuild.polls.SampleRows;
import dev.pollwatch.store.table.Partition;
import dev.pollwatch.trace.Samples;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/** Writes blocks of samples into a {@code samples} file. */
public final class SampleColumns {
    private static final int ON_WORKER = 1;
    private static final int IN_POLL = 2;
    private static final int HAS_DURATION = 4;
    private static final int ON_CPU = 8;

    private SampleColumns() {}

    public static Partition partition(SampleRows samples, int row) {
        return Partition.of(samples.view.process().service(), samples.wallNs(row));
    }

    public static List<SampleRows> byPartition(SampleRows samples) {
        if (samples.size() > 0
                && IntStream.range(0, samples.size())
                        .allMatch(row ->
                                samples.wallNs(row) / Partition.HOUR_NS == samples.wallNs(0) / Partition.HOUR_NS)) {
            return List.of(samples);
        }
        return IntStream.range(0, samples.size())
                .mapToLong(row -> samples.wallNs(row) / Partition.HOUR_NS)
                .distinct()
                .mapToObj(hour -> samples.filter(row -> samples.wallNs(row) / Partition.HOUR_NS == hour))
                .toList();
    }

    public static void write(SampleRows rows, ColumnarFile file) throws IOException {
        int count = rows.size();
        Samples samples = rows.samples();
        Function<IntToLongFunction, long[]> values = valueOf -> {
            long[] work = file.scratch(count);
            for (int row = 0; row < count; row++) {
                work[row] = valueOf.applyAsLong(row);
            }
            return work;
        };
        int[] known = ArrayPool.ints(count);
        for (int row = 0; row < count; row++) {
            known[row] = (samples.worker(row) == Samples.NO_WORKER ? 0 : ON_WORKER)
                    | (samples.onCpu(row) ? ON_CPU : 0)
                    | (rows.inPoll(row) ? IN_POLL : 0)
                    | (rows.pollDurationNs(row) == SampleRows.NONE ? 0 : HAS_DURATION);
        }
        file.column("host").repeat(rows.view.process().host(), count);
        file.column("boot_id").repeat(rows.view.process().bootId(), count);
        file.column("timestamp_ns").add(values.apply(rows::wallNs), count);
        file.column("source").addTexts(known, ON_CPU, count, onCpu -> Samples.source(onCpu != 0));
        file.column("tid").add(values.apply(row -> Integer.toUnsignedLong(samples.thread(row))), count);
        file.column("thread_name").addTexts(count, samples::threadName);
        file.column("worker_id").addWhere(values.apply(samples::worker), known, ON_WORKER, count);
        file.column("task_id").addWhere(values.apply(rows::task), known, IN_POLL, count);
        file.column("spawn_loc").addTexts(count, row -> rows.view.location(rows.origin(row)));
        file.column("poll_start_ns")
                .addWhere(values.apply(row -> rows.pollStartNs(row) + rows.offsetNs(row)), known, IN_POLL, count);
        file.column("poll_duration_ns").addWhere(values.apply(rows::pollDurationNs), known, HAS_DURATION, count);
        file.column("stack_id").addTexts(count, row -> samples.stack(row).id());
        file.column("clock_offset_ns").add(values.apply(rows::offsetNs), count);
        file.column("route").addTexts(count, rows::route);
        file.endRows(count);
        ArrayPool.recycle(known);
    }
}
