package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.summary.Histogram;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;

/** The spans of one name and parent in one route, over time. */
final class SpanSeries {
    /** By slot of time. */
    final NavigableMap<Long, SpanSums> slots = new TreeMap<>();

    private final NavigableMap<Long, Long> histogram = new TreeMap<>();
    long maxNs;

    void add(long slot, SpanSums sums) {
        slots.computeIfAbsent(slot, unseen -> new SpanSums()).add(sums);
    }

    void addLatencies(Map<?, Long> buckets) {
        buckets.forEach((middleNs, count) -> histogram.merge(
                middleNs instanceof Long ns ? ns : Long.valueOf(middleNs.toString()), count, Long::sum));
    }

    static SpanSeries merged(List<SpanSeries> all) {
        SpanSeries merged = new SpanSeries();
        for (SpanSeries one : all) {
            one.slots.forEach(merged::add);
            one.histogram.forEach((middleNs, count) -> merged.histogram.merge(middleNs, count, Long::sum));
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
        ToDoubleFunction<Part> share = part -> Math.round(1e4 * total.ns(part) / Math.max(1, total.elapsedNs())) / 1e4;
        return new Route.Latency(
                total.elapsedNs(),
                Histogram.quantile(histogram, 0.5, maxNs),
                Histogram.quantile(histogram, 0.99, maxNs),
                histogram.values().stream().mapToLong(Long::longValue).sum() < total.spans,
                maxNs,
                share.applyAsDouble(Part.RUNNING),
                share.applyAsDouble(Part.DELAY),
                share.applyAsDouble(Part.WAITING),
                share.applyAsDouble(Part.UNKNOWN));
    }
}
