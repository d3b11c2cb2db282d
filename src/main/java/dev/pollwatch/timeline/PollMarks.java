package dev.pollwatch.timeline;

import com.carrotsearch.hppc.IntArrayList;
import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.trace.Samples;
import dev.pollwatch.wire.ArrayPool;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/**
 * One worker's polls of one shard's tasks in one round, as far as the worker alone can tell. The
 * first may have begun in an earlier round, and the last may still be open.
 *
 * @param wide for each poll its start, its end and its task
 * @param narrow for each poll its origin, the place of its start or {@link #EARLIER}, and the place
 *     of its close or {@link #OPEN} above its end flags
 * @param tokioDelays empty if the recorder measures none
 * @param sampleRows the poll that holds each sample, or {@link #NO_POLL}
 */
public record PollMarks(
        long timeline,
        int shard,
        long roundNumber,
        int worker,
        int size,
        long[] wide,
        int[] narrow,
        long[] tokioDelays,
        Samples samples,
        IntArrayList sampleRows)
        implements ShardInput {
    static final int EARLIER = -1;
    static final int OPEN = -1;
    static final int NO_POLL = -1;
    private static final int FIELDS = 3;

    PollMarks(Round round, int shard, int worker, int size, boolean hasTokioDelays) {
        this(
                round.timeline(),
                shard,
                round.number(),
                worker,
                size,
                ArrayPool.longs(FIELDS * size),
                ArrayPool.ints(FIELDS * size),
                ArrayPool.longs(hasTokioDelays ? size : 0),
                new Samples(0),
                new IntArrayList(0));
    }

    void open(int row, int place, long timeNs, long task, int origin, long tokioDelayNs) {
        wide[FIELDS * row] = timeNs;
        wide[FIELDS * row + 2] = task;
        narrow[FIELDS * row] = origin;
        narrow[FIELDS * row + 1] = place;
        if (tokioDelays.length > 0) {
            tokioDelays[row] = tokioDelayNs;
        }
    }

    void close(int row, int place, long timeNs, int endFlags) {
        wide[FIELDS * row + 1] = timeNs;
        narrow[FIELDS * row + 2] = place << PollFlags.END_BITS | endFlags;
    }

    long startNs(int row) {
        return wide[FIELDS * row];
    }

    long endNs(int row) {
        return wide[FIELDS * row + 1];
    }

    long task(int row) {
        return wide[FIELDS * row + 2];
    }

    int origin(int row) {
        return narrow[FIELDS * row];
    }

    int openPlace(int row) {
        return narrow[FIELDS * row + 1];
    }

    int closePlace(int row) {
        return narrow[FIELDS * row + 2] >> PollFlags.END_BITS;
    }

    int endFlags(int row) {
        return narrow[FIELDS * row + 2] & ((1 << PollFlags.END_BITS) - 1);
    }

    long tokioDelayNs(int row) {
        return tokioDelays.length > 0 ? tokioDelays[row] : EventBlock.ABSENT;
    }

    @Override
    public void recycle() {
        ArrayPool.recycle(wide, tokioDelays);
        ArrayPool.recycle(narrow);
    }

    void write(WireWriter out) {
        out.i64(timeline).i32(shard).i64(roundNumber).i32(worker).count(size);
        out.i64s(wide, 0, FIELDS * size)
                .i32s(narrow, FIELDS * size)
                .i64s(tokioDelays, 0, Math.min(size, tokioDelays.length));
        samples.write(out);
        out.i32s(sampleRows.buffer, sampleRows.size());
    }

    static PollMarks read(WireReader in) {
        long timeline = in.i64();
        int shard = in.i32();
        long roundNumber = in.i64();
        int worker = in.i32();
        int size = in.length(FIELDS * Long.BYTES);
        return new PollMarks(
                timeline,
                shard,
                roundNumber,
                worker,
                size,
                in.pooledI64s(FIELDS * size),
                in.pooledI32s(FIELDS * size),
                in.i64s(),
                Samples.read(in),
                IntArrayList.from(in.i32s()));
    }
}
