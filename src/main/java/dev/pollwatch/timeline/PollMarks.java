package dev.pollwatch.timeline;

import com.carrotsearch.hppc.IntArrayList;
import dev.pollwatch.trace.Samples;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/**
 * One worker's polls of one shard's tasks in one round, as far as the worker alone can tell. The
 * first may have begun in an earlier round, and the last may still be open.
 *
 * @param opens the place of each start, or {@link #EARLIER}
 * @param closes the place of each close, or {@link #OPEN}, above the poll's end flags
 * @param tokioDelays empty if the recorder measures none
 * @param sampleRows the poll that holds each sample, or {@link #NO_POLL}
 */
public record PollMarks(
        long timeline,
        int shard,
        long roundNumber,
        int worker,
        long[] starts,
        long[] ends,
        long[] tasks,
        int[] origins,
        long[] tokioDelays,
        int[] opens,
        int[] closes,
        Samples samples,
        IntArrayList sampleRows)
        implements ShardInput {

    static final int EARLIER = -1;
    static final int OPEN = -1;
    static final int NO_POLL = -1;

    PollMarks(Round round, int shard, int worker, int polls, boolean hasTokioDelays) {
        this(
                round.timeline(),
                shard,
                round.number(),
                worker,
                new long[polls],
                new long[polls],
                new long[polls],
                new int[polls],
                new long[hasTokioDelays ? polls : 0],
                new int[polls],
                new int[polls],
                new Samples(0),
                new IntArrayList(0));
    }

    static int close(int place, int endFlags) {
        return place << PollFlags.END_BITS | endFlags;
    }

    int closePlace(int row) {
        return closes[row] >> PollFlags.END_BITS;
    }

    int endFlags(int row) {
        return closes[row] & ((1 << PollFlags.END_BITS) - 1);
    }

    void write(WireWriter out) {
        int polls = starts.length;
        long baseNs = polls == 0 ? 0 : starts[polls / 2];
        out.i64(timeline).i32(shard).i64(roundNumber).i32(worker);
        out.nearby(starts, polls, baseNs)
                .nearby(ends, polls, baseNs)
                .nearby(tasks, polls, 0)
                .i32s(origins)
                .nearby(tokioDelays, tokioDelays.length, 0)
                .i32s(opens)
                .i32s(closes);
        samples.write(out);
        out.i32s(sampleRows.buffer, sampleRows.size());
    }

    static PollMarks read(WireReader in) {
        return new PollMarks(
                in.i64(),
                in.i32(),
                in.i64(),
                in.i32(),
                in.nearby(),
                in.nearby(),
                in.nearby(),
                in.i32s(),
                in.nearby(),
                in.i32s(),
                in.i32s(),
                Samples.read(in),
                IntArrayList.from(in.i32s()));
    }
}
