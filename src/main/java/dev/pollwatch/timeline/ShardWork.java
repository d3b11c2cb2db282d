package dev.pollwatch.timeline;

import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.trace.Samples;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import org.jspecify.annotations.Nullable;

/**
 * One shard's share of a round: its tasks' spawns, wakes and terminations.
 *
 * @param workers how many workers will send it their marks for this round
 * @param roundSize the number of places in the round
 * @param view null if it has not changed
 * @param samples those of threads that are no worker
 */
public record ShardWork(
        Round round,
        int shard,
        int workers,
        int roundSize,
        @Nullable ProcessView view,
        EventBlock events,
        Samples samples)
        implements ShardInput {

    @Override
    public long timeline() {
        return round.timeline();
    }

    @Override
    public long roundNumber() {
        return round.number();
    }

    @Override
    public void recycle() {
        events.recycle();
    }

    void write(WireWriter out) {
        round.write(out);
        events.write(out.i32(shard).i32(workers).i32(roundSize).optional(view, ProcessView::write));
        samples.write(out);
    }

    static ShardWork read(WireReader in) {
        return new ShardWork(
                Round.read(in),
                in.i32(),
                in.i32(),
                in.i32(),
                in.optional(ProcessView::read),
                EventBlock.read(in),
                Samples.read(in));
    }
}
