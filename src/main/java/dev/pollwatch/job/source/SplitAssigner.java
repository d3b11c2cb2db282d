package dev.pollwatch.job.source;

import dev.pollwatch.segment.SegmentSplit;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Hands out pending splits. A reader stays with one timeline until it has nothing pending: its
 * splits then arrive in order, and few processes hold events in state at the same time.
 */
final class SplitAssigner {
    private final Map<Long, TreeMap<Long, SegmentSplit>> byTimeline = new LinkedHashMap<>();
    private final Map<Integer, Long> timelineByReader = new HashMap<>();
    private volatile long count;
    private volatile long bytes;

    void add(SegmentSplit split) {
        byTimeline
                .computeIfAbsent(split.timeline(), timeline -> new TreeMap<>())
                .put(split.number(), split);
        account(split, 1);
    }

    @Nullable SegmentSplit next(int reader) {
        Long timeline = timelineByReader.get(reader);
        if (timeline == null) {
            timeline =
                    byTimeline.keySet().stream()
                            .filter(one -> !timelineByReader.containsValue(one))
                            .findFirst()
                            .orElse(null);
        }
        TreeMap<Long, SegmentSplit> splits = byTimeline.get(timeline);
        if (timeline == null || splits == null) {
            return null;
        }
        SegmentSplit split = splits.pollFirstEntry().getValue();
        account(split, -1);
        if (splits.isEmpty()) {
            byTimeline.remove(timeline);
            timelineByReader.remove(reader);
        } else {
            timelineByReader.put(reader, timeline);
        }
        return split;
    }

    void release(int reader) {
        timelineByReader.remove(reader);
    }

    /** Segments from before {@code floorMs} are behind the watermark anyway, and cannot hold it. */
    long oldestMs(long floorMs) {
        return byTimeline.values().stream()
                .mapToLong(splits -> SegmentSourceSplit.openedMs(splits.firstEntry().getValue()))
                .filter(openedMs -> openedMs >= floorMs)
                .min()
                .orElse(Long.MAX_VALUE);
    }

    List<SegmentSplit> pending() {
        return byTimeline.values().stream().flatMap(splits -> splits.values().stream()).toList();
    }

    long count() {
        return count;
    }

    long bytes() {
        return bytes;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes, and only gauges read.
    private void account(SegmentSplit split, int sign) {
        count += sign;
        bytes += sign * split.bytesToRead();
    }
}
