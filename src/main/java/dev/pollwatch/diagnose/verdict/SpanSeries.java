package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.store.table.Row;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The spans of one name and parent in one route, over time. */
final class SpanSeries {
    /** By slot of time. */
    final NavigableMap<Long, SpanSums> slots = new TreeMap<>();

    private final NavigableMap<Long, Long> histogram = new TreeMap<>();
    private long maxNs;

    void add(long slot, SpanSums sums) {
        slots.computeIfAbsent(slot, unseen -> new SpanSums()).add(sums);
    }

    /** Takes a row's histogram and maximum, where it has them. */
    void addTail(Row window) {
        if (window.get("elapsed_histogram") instanceof Map<?, ?> buckets) {
            buckets.forEach(
                    (middleNs, count) -> histogram.merge((Long) middleNs, (Long) count, Long::sum));
        }
        maxNs = Math.max(maxNs, window.number("max_elapsed_ns"));
    }

    static SpanSeries merged(List<SpanSeries> all) {
        SpanSeries merged = new SpanSeries();
        for (SpanSeries one : all) {
            one.slots.forEach(merged::add);
            one.histogram.forEach(
                    (middleNs, count) -> merged.histogram.merge(middleNs, count, Long::sum));
            merged.maxNs = Math.max(merged.maxNs, one.maxNs);
        }
        return merged;
    }

    /** Makes each slot longer by a power of two. */
    void coarsen(int bits) {
        Map<Long, SpanSums> fine = new TreeMap<>(slots);
        slots.clear();
        fine.forEach((slot, sums) -> add(slot >> bits, sums));
    }

    SpanSums total() {
        return SpanSums.of(slots.values());
    }

    Route.Latency latency() {
        SpanSums total = total();
        ToDoubleFunction<Part> share =
                part -> Math.round(1e4 * total.ns(part) / Math.max(1, total.elapsedNs())) / 1e4;
        return new Route.Latency(
                total.elapsedNs(),
                quantileNs(0.5),
                quantileNs(0.99),
                counted() < total.spans,
                maxNs,
                share.applyAsDouble(Part.RUNNING),
                share.applyAsDouble(Part.DELAY),
                share.applyAsDouble(Part.WAITING),
                share.applyAsDouble(Part.UNKNOWN));
    }

    private long counted() {
        return histogram.values().stream().mapToLong(Long::longValue).sum();
    }

    private @Nullable Long quantileNs(double quantile) {
        double rank = quantile * counted();
        for (Map.Entry<Long, Long> bucket : histogram.entrySet()) {
            rank -= bucket.getValue();
            if (rank <= 0) {
                // The middle of the last bucket may lie above the maximum.
                return Math.min(bucket.getKey(), maxNs);
            }
        }
        return null;
    }

    void write(WireWriter out) {
        out.list(slots.entrySet(), (slot, to) -> slot.getValue().write(to.i64(slot.getKey())))
                .longMap(histogram)
                .i64(maxNs);
    }

    static SpanSeries read(WireReader in) {
        SpanSeries series = new SpanSeries();
        in.each(() -> series.slots.put(in.i64(), SpanSums.read(in)));
        series.histogram.putAll(in.longMap());
        series.maxNs = in.i64();
        return series;
    }
}
