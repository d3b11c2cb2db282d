package dev.pollwatch.timeline;

import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/** What a task shard is sent in each round: one piece by the sequencer, and one by each worker. */
public sealed interface ShardInput permits ShardWork, PollMarks {
    long timeline();

    int shard();

    long roundNumber();

    /** Gives its arrays back to their pool. */
    void recycle();

    default long key() {
        return timeline() * TaskShard.COUNT + shard();
    }

    static void write(ShardInput input, WireWriter out) {
        if (input instanceof ShardWork work) {
            work.write(out.flag(true));
        } else {
            ((PollMarks) input).write(out.flag(false));
        }
    }

    static ShardInput read(WireReader in) {
        return in.flag() ? ShardWork.read(in) : PollMarks.read(in);
    }
}
