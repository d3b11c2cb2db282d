package dev.pollwatch.store.parquet;

import dev.pollwatch.rebuild.polls.LocationRef;
import dev.pollwatch.rebuild.polls.PollFlags;
import dev.pollwatch.rebuild.polls.PollRows;
import dev.pollwatch.rebuild.polls.ProcessView;
import dev.pollwatch.store.table.Partition;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/** Writes blocks of polls into a {@code polls} file. Each loop is kept simple enough to vectorise. */
public final class PollColumns {
    private PollColumns() {}

    public static Partition partition(PollRows polls, int row) {
        return Partition.of(polls.view.process().service(), polls.startWallNs(row));
    }

    /** The block itself, unless it crosses an hour. */
    public static List<PollRows> byPartition(PollRows polls) {
        if (polls.size() > 0 && staysInItsHour(polls)) {
            return List.of(polls);
        }
        return IntStream.range(0, polls.size())
                .mapToObj(row -> partition(polls, row))
                .distinct()
                .map(one -> polls.filter(row -> partition(polls, row).equals(one)))
                .toList();
    }

    public static void write(PollRows polls, ColumnarFile file) throws IOException {
        int rows = polls.size();
        long[] work = file.scratch(rows);
        ProcessView view = polls.view;
        file.column("host").repeat(view.process().host(), rows);
        file.column("boot_id").repeat(view.process().bootId(), rows);
        file.column("start_ns").add(sum(polls.starts, polls.offsets, work, rows), rows);
        file.column("end_ns").add(sum(polls.ends, polls.offsets, work, rows), rows);
        file.column("duration_ns").add(difference(polls.ends, polls.starts, work, rows), rows);
        addBits(file.column("worker_id"), polls.workers, -1, work, rows);
        file.column("task_id").add(polls.tasks, rows);
        file.column("spawn_loc").addTexts(polls.origins, LocationRef.name(-1), rows, view::location);
        file.column("ready_at_ns")
                .addWhere(sum(polls.readies, polls.offsets, work, rows), polls.flags, PollFlags.KIND_MASK, rows);
        file.column("scheduling_delay_ns")
                .addWhere(difference(polls.starts, polls.readies, work, rows), polls.flags, PollFlags.KIND_MASK, rows);
        file.column("scheduling_delay_kind").addTexts(polls.flags, PollFlags.KIND_MASK, rows, PollFlags::delayKind);
        file.column("waker_task_id").addWhere(polls.wakers, polls.flags, PollFlags.HAS_WAKER, rows);
        file.column("task_instrumented")
                .addWhere(
                        bits(polls.flags, PollFlags.INSTRUMENTED, work, rows),
                        polls.flags,
                        PollFlags.INSTRUMENTED | PollFlags.UNINSTRUMENTED,
                        rows);
        addBits(file.column("cpu_sample_count"), polls.cpuSamples, -1, work, rows);
        addBits(file.column("sched_sample_count"), polls.schedSamples, -1, work, rows);
        file.column("closed_by").addTexts(polls.flags, PollFlags.CLOSED_BY_MASK, rows, PollFlags::closedByText);
        addBits(file.column("end_proven"), polls.flags, PollFlags.END_PROVEN, work, rows);
        addBits(file.column("delay_proven"), polls.flags, PollFlags.DELAY_PROVEN, work, rows);
        file.column("runtime")
                .addTexts(polls.workers, -1, rows, worker -> ProcessView.nameOrNull(view.runtimeOf(worker)));
        file.column("clock_offset_ns").add(polls.offsets, rows);
        addBits(file.column("for_dump"), polls.flags, PollFlags.FOR_DUMP, work, rows);
        file.endRows(rows);
    }

    private static boolean staysInItsHour(PollRows polls) {
        long firstNs = polls.startWallNs(0) - Math.floorMod(polls.startWallNs(0), Partition.HOUR_NS);
        long lastNs = firstNs + Partition.HOUR_NS - 1;
        long signs = 0;
        for (int row = 0; row < polls.size(); row++) {
            signs |= (polls.startWallNs(row) - firstNs) | (lastNs - polls.startWallNs(row));
        }
        return signs >= 0;
    }

    private static long[] sum(long[] a, long[] b, long[] out, int rows) {
        for (int i = 0; i < rows; i++) {
            out[i] = a[i] + b[i];
        }
        return out;
    }

    private static long[] difference(long[] a, long[] b, long[] out, int rows) {
        for (int i = 0; i < rows; i++) {
            out[i] = a[i] - b[i];
        }
        return out;
    }

    private static void addBits(ColumnChunk column, int[] source, int mask, long[] work, int rows) {
        if (OpenPage.isConstant(source, mask, rows)) {
            column.repeat(bits(source, mask, work, 1)[0], rows);
        } else {
            column.add(bits(source, mask, work, rows), rows);
        }
    }

    /** The masked bits of each value, moved down to the lowest. */
    private static long[] bits(int[] source, int mask, long[] out, int rows) {
        int shift = Integer.numberOfTrailingZeros(mask);
        for (int i = 0; i < rows; i++) {
            out[i] = (source[i] & mask) >> shift;
        }
        return out;
    }
}
