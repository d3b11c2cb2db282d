package dev.pollwatch.diagnose;

import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Counts of durations in 32 buckets per power of two. A bucket's middle is within 1.6% of every
 * value in it, so quantiles are too, however often histograms are merged.
 */
public final class Histogram {
    private static final int SUB_BUCKET_BITS = 5;
    private static final int SUB_BUCKETS = 1 << SUB_BUCKET_BITS;

    private long[] counts = new long[0];

    public void add(long valueNs) {
        int shift =
                Math.max(0, Long.SIZE - 1 - SUB_BUCKET_BITS - Long.numberOfLeadingZeros(valueNs));
        add(shift * SUB_BUCKETS + (int) (valueNs >>> shift), 1);
    }

    public void addAll(Histogram other) {
        for (int bucket = other.counts.length - 1; bucket >= 0; bucket--) {
            if (other.counts[bucket] != 0) {
                add(bucket, other.counts[bucket]);
            }
        }
    }

    /** From the middle of each bucket that is in use to its count, in ascending order. */
    public Map<Long, Long> buckets() {
        Map<Long, Long> buckets = new LinkedHashMap<>();
        for (int bucket = 0; bucket < counts.length; bucket++) {
            if (counts[bucket] != 0) {
                int shift = Math.max(0, bucket / SUB_BUCKETS - 1);
                buckets.put(
                        ((long) (bucket - shift * SUB_BUCKETS) << shift) + (1L << shift) / 2,
                        counts[bucket]);
            }
        }
        return buckets;
    }

    private void add(int bucket, long count) {
        if (bucket >= counts.length) {
            counts = Arrays.copyOf(counts, bucket + 2 * SUB_BUCKETS);
        }
        counts[bucket] += count;
    }

    void write(WireWriter out) {
        int used = 0;
        for (long count : counts) {
            used += count == 0 ? 0 : 1;
        }
        out.count(used);
        for (int bucket = counts.length - 1; bucket >= 0; bucket--) {
            if (counts[bucket] != 0) {
                out.i32(bucket).i64(counts[bucket]);
            }
        }
    }

    void restore(WireReader in) {
        in.each(() -> add(in.i32(), in.i64()));
    }
}
