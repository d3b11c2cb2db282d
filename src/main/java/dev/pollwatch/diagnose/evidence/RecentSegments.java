package dev.pollwatch.diagnose.evidence;

import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.rebuild.polls.LocationRef;
import dev.pollwatch.summary.Example;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** A process's latest segments, to say which one holds an example. */
@Stored
public final class RecentSegments {
    private static final long KEEP_NS = Duration.ofMinutes(10).toNanos();
    private static final int KEEP_COUNT = 1024;

    private final Deque<Entry> newestFirst = new ArrayDeque<>();

    private record Entry(int tag, String key, long startWallNs, long endWallNs) {}

    public void add(long split, SegmentFate fate) {
        String key = fate.segment().key();
        Long startNs = fate.startWallNs();
        Long endNs = fate.endWallNs();
        if (key != null && startNs != null && endNs != null) {
            while (newestFirst.size() > 2
                    && (newestFirst.size() >= KEEP_COUNT || newestFirst.getLast().endWallNs < startNs - KEEP_NS)) {
                newestFirst.removeLast();
            }
            newestFirst.addFirst(new Entry(LocationRef.tagOfSplit(split), key, startNs, endNs));
        }
    }

    /** When the latest segment ended, or {@link Long#MAX_VALUE} if there is none. */
    public long lastEndWallNs() {
        return newestFirst.isEmpty() ? Long.MAX_VALUE : newestFirst.getFirst().endWallNs;
    }

    /** For a poll, exactly the segment with its start. Otherwise the first that covers the time. */
    public @Nullable String holding(Example example) {
        String key = null;
        for (Entry entry : newestFirst) {
            if (example.task() != null
                    && example.origin() != 0
                    && entry.tag == LocationRef.segmentTag(example.origin())) {
                return entry.key;
            } else if (entry.endWallNs >= example.endNs() || key == null) {
                key = entry.key;
            }
        }
        return key;
    }
}
