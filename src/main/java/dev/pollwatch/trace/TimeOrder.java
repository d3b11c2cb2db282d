package dev.pollwatch.trace;

import java.util.Arrays;
import com.carrotsearch.hppc.sorting.IndirectSort;

/** A stable sort by time, which bets that its input is a few sorted stretches and merges them. */
final class TimeOrder {
    private long[] keys = new long[0];
    private int[] order = new int[0];

    /** The rows in order. The array is reused by the next call, and may be longer than the size. */
    int[] of(long[] times, int size) {
        long least = Long.MAX_VALUE;
        long most = Long.MIN_VALUE;
        for (int i = 0; i < size; i++) {
            least = Math.min(least, times[i]);
            most = Math.max(most, times[i]);
        }
        int rowBits = Integer.SIZE - Integer.numberOfLeadingZeros(size);
        if (size == 0 || Long.numberOfLeadingZeros(most - least) <= rowBits) {
            return IndirectSort.mergesort(0, size, (a, b) -> Long.compare(times[a], times[b]));
        }
        if (keys.length < size) {
            keys = new long[size];
            order = new int[size];
        }
        // With the row in its low bits every key is unique, which makes the sort stable.
        for (int i = 0; i < size; i++) {
            keys[i] = (times[i] - least) << rowBits | i;
        }
        Arrays.sort(keys, 0, size);
        long rowMask = (1L << rowBits) - 1;
        for (int i = 0; i < size; i++) {
            order[i] = (int) (keys[i] & rowMask);
        }
        return order;
    }
}
