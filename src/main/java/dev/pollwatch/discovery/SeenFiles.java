package dev.pollwatch.discovery;

import dev.pollwatch.segment.SegmentKey;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * Which files earlier listings have handed on: a few ranges of indexes per recorder, and not a path
 * per file. A series is forgotten once listings have stopped showing it.
 */
final class SeenFiles {
    private static final int VERSION = 1;

    private final Map<String, Series> seriesByName = new HashMap<>();

    private static final class Series {
        /** From the first index of each range to its last. */
        final TreeMap<Long, Long> ranges = new TreeMap<>();

        long listedMs;
        long lastModifiedMs;
        long lastOpenedMs;

        boolean contains(long index) {
            Map.Entry<Long, Long> range = ranges.floorEntry(index);
            return range != null && range.getValue() >= index;
        }

        /** A key dated in the future is listed again at that time, so it is kept until then. */
        void listed(SegmentKey key, long nowMs) {
            listedMs = Math.max(listedMs, Math.max(nowMs, key.epochSeconds() * 1000));
        }
    }

    /** Also notes that the series is still being listed. */
    boolean contains(SegmentKey key, long nowMs) {
        Series series = seriesByName.get(key.series());
        if (series == null) {
            return false;
        }
        series.listed(key, nowMs);
        return series.contains(key.index());
    }

    /** Whether a file under a name that was seen is newer than every file of its series. */
    boolean isRewritten(SegmentKey key, long modifiedMs) {
        Series series = seriesByName.get(key.series());
        return series != null && modifiedMs > series.lastModifiedMs;
    }

    /** False for a copy of a segment that was seen, and true for a later run's use of its name. */
    boolean isNew(SegmentKey key, long openedMs) {
        Series series = seriesByName.get(key.series());
        return series == null || !series.contains(key.index()) || openedMs > series.lastOpenedMs;
    }

    void add(SegmentKey key, long modifiedMs, long nowMs) {
        Series series = seriesByName.computeIfAbsent(key.series(), name -> new Series());
        series.listed(key, nowMs);
        series.lastModifiedMs = Math.max(series.lastModifiedMs, modifiedMs);
        long index = key.index();
        if (!series.contains(index)) {
            Map.Entry<Long, Long> below = series.ranges.floorEntry(index);
            Long aboveEnd = series.ranges.remove(index + 1);
            series.ranges.put(
                    below != null && below.getValue() == index - 1 ? below.getKey() : index,
                    aboveEnd != null ? aboveEnd : index);
        }
    }

    /** Notes a time by which a file that has been added was opened. */
    void opened(SegmentKey key, long openedMs) {
        Series series = Objects.requireNonNull(seriesByName.get(key.series()));
        series.lastOpenedMs = Math.max(series.lastOpenedMs, openedMs);
    }

    void forgetUnlistedSince(long sinceMs) {
        seriesByName.values().removeIf(series -> series.listedMs < sinceMs);
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    fields.list(
                            seriesByName.entrySet(),
                            (entry, to) -> {
                                Series series = entry.getValue();
                                to.text(entry.getKey())
                                        .i64(series.listedMs)
                                        .i64(series.lastModifiedMs)
                                        .i64(series.lastOpenedMs);
                                to.list(
                                        series.ranges.entrySet(),
                                        (range, ranges) ->
                                                ranges.i64(range.getKey()).i64(range.getValue()));
                            });
                });
    }

    void restore(WireReader in) {
        in.restorePart(
                SeenFiles.class,
                VERSION,
                version -> {
                    in.each(
                            () -> {
                                Series series = new Series();
                                seriesByName.put(in.text(), series);
                                series.listedMs = in.i64();
                                series.lastModifiedMs = in.i64();
                                series.lastOpenedMs = in.i64();
                                in.each(() -> series.ranges.put(in.i64(), in.i64()));
                            });
                });
    }
}
