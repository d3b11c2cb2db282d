package dev.pollwatch.ingest.segment;

import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.trace.TraceFacts;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** A segment's own idea of wall time: the offset to add to its monotonic times, and its source. */
@Stored
public record SegmentClock(Source source, long offsetNs) {
    /** The problem of a segment whose offset has another source than {@link Source#SYNC}. */
    public static final String NO_SYNC = "no clock sync, so wall time is only an estimate";

    // 2000 and 2200. A clock that lands outside them was never set, or is damaged.
    private static final long EARLIEST_NS = 946_684_800_000_000_000L;
    private static final long LATEST_NS = 7_258_118_400_000_000_000L;

    /** Where an offset came from, best first. */
    public enum Source {
        SYNC,
        METADATA,
        KEY,
        FILE_TIME;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** The best source that puts the segment's events at a believable time. */
    public static SegmentClock of(TraceFacts facts, SegmentKey key, long modifiedMs) {
        boolean empty = facts.lastNs() == TraceFacts.NO_TIME;
        long firstNs = empty ? Math.max(facts.openedNs(), 0) : facts.firstNs();
        long lastNs = empty ? firstNs : facts.lastNs();
        if (facts.syncNs() != TraceFacts.NO_TIME) {
            SegmentClock sync = new SegmentClock(Source.SYNC, facts.syncWallNs() - facts.syncNs());
            if (isBelievable(firstNs + sync.offsetNs) && isBelievable(lastNs + sync.offsetNs)) {
                return sync;
            }
        }
        if (isBelievable(facts.metadataWallNs())) {
            return new SegmentClock(Source.METADATA, facts.metadataWallNs() - firstNs);
        }
        long epochNs = TimeUnit.SECONDS.toNanos(key.epochSeconds());
        if (isBelievable(epochNs)) {
            return new SegmentClock(Source.KEY, epochNs - firstNs);
        }
        return new SegmentClock(Source.FILE_TIME, fileTimeNs(modifiedMs) - lastNs);
    }

    /** Archives often hold a time of zero, for which the present is the only guess left. */
    private static long fileTimeNs(long modifiedMs) {
        long modifiedNs = TimeUnit.MILLISECONDS.toNanos(modifiedMs);
        return isBelievable(modifiedNs) ? modifiedNs : TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis());
    }

    private static boolean isBelievable(long wallNs) {
        return wallNs >= EARLIEST_NS && wallNs < LATEST_NS;
    }
}
