package dev.pollwatch.ingest.segment;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import org.jspecify.annotations.Nullable;

/**
 * The key of all keyed state. It hashes by timeline alone, so a process, its workers and its tasks lie in one key
 * group, and their operators can be chained.
 *
 * @param member a worker or a task shard, or 0 for the process as a whole
 */
public record TimelineKey(long timeline, int member) implements Comparable<TimelineKey> {
    public static TimelineKey of(long timeline) {
        return new TimelineKey(timeline, 0);
    }

    /** Savepoints depend on this, so it can never change. */
    @Override
    public int hashCode() {
        return Long.hashCode(timeline);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TimelineKey key && compareTo(key) == 0;
    }

    /** Lets a hash map find one among the many keys that share a hash. */
    @Override
    public int compareTo(TimelineKey other) {
        int byTimeline = Long.compare(timeline, other.timeline);
        return byTimeline != 0 ? byTimeline : Integer.compare(member, other.member);
    }

    public void write(WireWriter out) {
        out.i64(timeline).i32(member);
    }

    public static TimelineKey read(WireReader in) {
        return new TimelineKey(in.i64(), in.i32());
    }
}
