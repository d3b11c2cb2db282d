package dev.pollwatch.job.source;

import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.segment.SegmentSplit;
import dev.pollwatch.segment.TimelineKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.jspecify.annotations.Nullable;

/**
 * Hands each split to the reader that owns its process's key group, in order.
 *
 * <p>Hashing alone would spread a few processes unevenly. So a new timeline goes to a reader that
 * has the fewest, and gets a salt in the high bits of its id that makes it hash there. The salted
 * id is its key for good, also after a rescale.
 */
final class SplitAssigner {
    private static final int SALT_SHIFT = 40;

    /** The salted id of each timeline that has begun and not ended, by its plain id. */
    private final Map<Long, Long> salted = new HashMap<>();

    /**
     * Pending splits by plain id and number: of timelines that have not begun, and of each reader.
     */
    private final Map<Long, NavigableMap<Long, SegmentSplit>> unplaced = new LinkedHashMap<>();

    private final List<Map<Long, NavigableMap<Long, SegmentSplit>>> byReader = new ArrayList<>();
    private final int[] timelinesByReader;
    private volatile long count;
    private volatile long bytes;

    SplitAssigner(int readers, long[] saltedTimelines) {
        timelinesByReader = new int[readers];
        IntStream.range(0, readers).forEach(reader -> byReader.add(new LinkedHashMap<>()));
        Arrays.stream(saltedTimelines).forEach(this::place);
    }

    /** Takes a split from the planner. */
    void add(SegmentSplit split) {
        long timeline = plain(split.timeline());
        Long key = salted.get(timeline);
        NavigableMap<Long, SegmentSplit> splits =
                (key == null ? unplaced : byReader.get(readerOf(key)))
                        .computeIfAbsent(timeline, first -> new TreeMap<>());
        // After two failures in a row, a split comes back from a reader and from Flink.
        if (splits.put(split.number(), split.in(timeline)) == null) {
            account(split, 1);
        }
    }

    /** Takes back a split that a reader was given. */
    void addBack(SegmentSplit split) {
        place(split.timeline());
        add(split);
    }

    /**
     * A reader stays with a timeline while it has splits, so that few hold events in state at once.
     */
    @Nullable SegmentSplit next(int reader) {
        Map<Long, NavigableMap<Long, SegmentSplit>> own = byReader.get(reader);
        if (own.isEmpty() && !unplaced.isEmpty() && hasFewestTimelines(reader)) {
            long key = unplaced.keySet().iterator().next();
            while (readerOf(key) != reader) {
                key += 1L << SALT_SHIFT;
            }
            place(key);
        }
        if (own.isEmpty()) {
            return null;
        }
        Map.Entry<Long, NavigableMap<Long, SegmentSplit>> first = own.entrySet().iterator().next();
        long timeline = first.getKey();
        SegmentSplit split =
                first.getValue()
                        .pollFirstEntry()
                        .getValue()
                        .in(Objects.requireNonNull(salted.get(timeline)));
        account(split, -1);
        if (first.getValue().isEmpty()) {
            own.remove(timeline);
        }
        if (split.ending() == Ending.END) {
            salted.remove(timeline);
            timelinesByReader[reader]--;
        }
        return split;
    }

    /** Whether no pending split could ever go to a reader. */
    boolean hasNothingFor(int reader) {
        return unplaced.isEmpty() && byReader.get(reader).isEmpty();
    }

    /** Segments from before {@code floorMs} are behind the watermark anyway, and cannot hold it. */
    long oldestMs(long floorMs) {
        return timelines()
                .mapToLong(splits -> SegmentSourceSplit.openedMs(splits.firstEntry().getValue()))
                .filter(openedMs -> openedMs >= floorMs)
                .min()
                .orElse(Long.MAX_VALUE);
    }

    List<SegmentSplit> pending() {
        return timelines().flatMap(splits -> splits.values().stream()).toList();
    }

    long[] saltedTimelines() {
        return salted.values().stream().mapToLong(Long::longValue).sorted().toArray();
    }

    long count() {
        return count;
    }

    long bytes() {
        return bytes;
    }

    private void place(long key) {
        if (salted.putIfAbsent(plain(key), key) == null) {
            timelinesByReader[readerOf(key)]++;
            NavigableMap<Long, SegmentSplit> splits = unplaced.remove(plain(key));
            if (splits != null) {
                byReader.get(readerOf(key)).put(plain(key), splits);
            }
        }
    }

    private boolean hasFewestTimelines(int reader) {
        return Arrays.stream(timelinesByReader)
                .allMatch(other -> other >= timelinesByReader[reader]);
    }

    private int readerOf(long key) {
        return KeyGroupRangeAssignment.assignKeyToParallelOperator(
                TimelineKey.of(key), JobSettings.MAX_PARALLELISM, byReader.size());
    }

    private static long plain(long key) {
        return key & ((1L << SALT_SHIFT) - 1);
    }

    private Stream<NavigableMap<Long, SegmentSplit>> timelines() {
        return Stream.concat(byReader.stream(), Stream.of(unplaced))
                .flatMap(timelines -> timelines.values().stream());
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes, and only gauges read.
    private void account(SegmentSplit split, int sign) {
        count += sign;
        bytes += sign * split.bytesToRead();
    }
}
