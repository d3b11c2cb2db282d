package dev.pollwatch.rebuild.polls;

import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.ingest.segment.SegmentClock;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A process's wall time: its first clock sync, until a later segment's differs by over 1 ms. A new offset holds from
 * that segment's opening, however late the events before it are released.
 */
@Stored
final class ProcessClock {
    static final long TOLERANCE_NS = 1_000_000;

    /** From the time when each offset takes effect. */
    private final TreeMap<Long, Long> offsets = new TreeMap<>();

    private @Nullable SegmentClock latest;

    /** Returns the clock that holds for the segment. */
    SegmentClock add(SegmentClock own, long openedNs) {
        SegmentClock before = latest;
        boolean synced = own.source() == SegmentClock.Source.SYNC;
        if (before != null
                && !(synced
                        && (before.source() != own.source()
                                || Math.abs(own.offsetNs() - before.offsetNs()) > TOLERANCE_NS))) {
            return before;
        }
        offsets.tailMap(openedNs).clear();
        offsets.put(offsets.isEmpty() ? Long.MIN_VALUE : openedNs, own.offsetNs());
        latest = own;
        return own;
    }

    long offsetAt(long timeNs) {
        Map.Entry<Long, Long> offset =
                offsets.isEmpty() ? null : Objects.requireNonNullElse(offsets.floorEntry(timeNs), offsets.firstEntry());
        return offset == null ? 0 : offset.getValue();
    }

    long nextChangeAfter(long timeNs) {
        return Objects.requireNonNullElse(offsets.higherKey(timeNs), Long.MAX_VALUE);
    }

    void forgetBefore(long timeNs) {
        if (offsets.size() > 1) {
            long offsetNs = offsetAt(timeNs);
            offsets.headMap(timeNs, true).clear();
            offsets.put(Long.MIN_VALUE, offsetNs);
        }
    }

    /** After a break the monotonic clock may have begun anew, so an estimate cannot carry over. */
    void breakOff() {
        if (latest != null && latest.source() == SegmentClock.Source.SYNC) {
            forgetBefore(Long.MAX_VALUE);
        } else {
            latest = null;
            offsets.clear();
        }
    }
}
