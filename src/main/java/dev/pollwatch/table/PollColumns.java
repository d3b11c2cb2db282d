package dev.pollwatch.table;

import dev.pollwatch.timeline.Origin;
import dev.pollwatch.timeline.PollFlags;
import dev.pollwatch.timeline.PollRows;
import dev.pollwatch.timeline.ProcessView;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Writes blocks of polls into a {@code polls} file. Each loop is kept simple enough to vectorise.
 */
public final class PollColumns {
    private PollColumns() {}

    public static Partition partition(PollRows polls, int row) {
        return Partition.of(polls.view.process().service(), polls.startWallNs(row));
    }

    /** The block itself, unless it crosses an hour. */
    public static List<PollRows> byPartition(PollRows polls) {
        long least = Long.MAX_VALUE;
        long most = Long.MIN_VALUE;
        for (int row = 0; row < polls.size(); row++) {
            least = Math.min(least, polls.startWallNs(row));
            most = Math.max(most, polls.startWallNs(row));
        }
        if (least / Partition.HOUR_NS == most / Partition.HOUR_NS) {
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
        file.column("worker_id").add(bits(polls.workers, 0, -1, work, rows), rows);
        file.column("task_id").add(polls.tasks, rows);
        file.column("spawn_loc")
                .addTexts(
                        bits(polls.origins, 0, Origin.name(-1), work, rows), rows, view::location);
        file.column("ready_at_ns")
                .addWhere(
                        sum(polls.readies, polls.offsets, work, rows),
                        polls.flags,
                        PollFlags.KIND_MASK,
                        rows);
        file.column("scheduling_delay_ns")
                .addWhere(
                        difference(polls.starts, polls.readies, work, rows),
                        polls.flags,
                        PollFlags.KIND_MASK,
                        rows);
        file.column("scheduling_delay_kind")
                .addTexts(
                        bits(polls.flags, 0, PollFlags.KIND_MASK, work, rows),
                        rows,
                        PollFlags::delayKind);
        file.column("waker_task_id").addWhere(polls.wakers, polls.flags, PollFlags.HAS_WAKER, rows);
        file.column("task_instrumented")
                .addWhere(
                        flag(polls.flags, PollFlags.INSTRUMENTED, work, rows),
                        polls.flags,
                        PollFlags.INSTRUMENTED | PollFlags.UNINSTRUMENTED,
                        rows);
        file.column("cpu_sample_count").add(bits(polls.cpuSamples, 0, -1, work, rows), rows);
        file.column("sched_sample_count").add(bits(polls.schedSamples, 0, -1, work, rows), rows);
        file.column("closed_by")
                .addTexts(
                        bits(polls.flags, 0, PollFlags.CLOSED_BY_MASK, work, rows),
                        rows,
                        PollFlags::closedByText);
        file.column("end_proven").add(flag(polls.flags, PollFlags.END_PROVEN, work, rows), rows);
        file.column("delay_proven")
                .add(flag(polls.flags, PollFlags.DELAY_PROVEN, work, rows), rows);
        file.column("runtime")
                .addTexts(
                        bits(polls.workers, 0, -1, work, rows),
                        rows,
                        worker -> ProcessView.nameOrNull(view.runtimeOf(worker)));
        file.column("clock_offset_ns").add(polls.offsets, rows);
        file.endRows(rows);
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

    private static long[] flag(int[] flags, int flag, long[] out, int rows) {
        return bits(flags, Integer.numberOfTrailingZeros(flag), 1, out, rows);
    }

    private static long[] bits(int[] source, int shift, int mask, long[] out, int rows) {
        for (int i = 0; i < rows; i++) {
            out[i] = source[i] >> shift & mask;
        }
        return out;
    }
}
