package dev.pollwatch.discovery;

import java.util.HashMap;
import java.util.Map;
import dev.pollwatch.segment.SegmentKey;
import java.util.TreeMap;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/**
 * Which files earlier listings have handed on: a few ranges of indexes per recorder, and not a path
 * per file. A series is forgotten once listings have stopped showing it.
 */
final class SeenFiles {
    private final Map<String, Series> seriesByName = new HashMap<>();

    private static final class Series {
        /** From the first index of each range to its last. */
        final TreeMap<Long, Long> ranges = new TreeMap<>();

        long listedMs;
    }

    /** Also notes that the series is still being listed. */
    boolean contains(SegmentKey key, long nowMs) {
        Series series = seriesByName.get(key.series());
        if (series == null) {
            return false;
        }
        series.listedMs = nowMs;
        Map.Entry<Long, Long> range = series.ranges.floorEntry(key.index());
        return range != null && range.getValue() >= key.index();
    }

    void add(SegmentKey key, long nowMs) {
        if (contains(key, nowMs)) {
            return;
        }
        Series series = seriesByName.computeIfAbsent(key.series(), name -> new Series());
        series.listedMs = nowMs;
        long index = key.index();
        Map.Entry<Long, Long> below = series.ranges.floorEntry(index);
        Long aboveEnd = series.ranges.remove(index + 1);
        series.ranges.put(below != null && below.getValue() == index - 1 ? below.getKey() : index, aboveEnd != null ? aboveEnd : index);
    }

    void forgetUnlistedSince(long sinceMs) {
        seriesByName.values().removeIf(series -> series.listedMs < sinceMs);
    }

    void write(WireWriter out) {
        out.list(seriesByName.entrySet(), (series, to) -> to.text(series.getKey()).i64(series.getValue().listedMs).list(series.getValue().ranges.entrySet(), (range, ranges) -> ranges.i64(range.getKey()).i64(range.getValue())));
    }

    void restore(WireReader in) {
        in.each(() -> {
            Series series = new Series();
            seriesByName.put(in.text(), series);
            series.listedMs = in.i64();
            in.each(() -> series.ranges.put(in.i64(), in.i64()));
        });
    }
}
