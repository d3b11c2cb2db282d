package dev.pollwatch.trace;

import com.carrotsearch.hppc.IntArrayList;
import com.carrotsearch.hppc.sorting.IndirectSort;

/** A stable sort by time, which bets that its input is a few sorted stretches and merges them. */
final class TimeOrder {
    /** Where each sorted stretch begins, and then the end of the last. */
    private final IntArrayList bounds = new IntArrayList();

    private long[] keys = new long[0];
    private long[] merged = new long[0];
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
            merged = new long[size];
            order = new int[size];
        }
        makeKeys(times, size, least, rowBits);
        while (bounds.size() > 2) {
            mergeNeighbours();
        }
        long rowMask = (1L << rowBits) - 1;
        for (int i = 0; i < size; i++) {
            order[i] = (int) (keys[i] & rowMask);
        }
        return order;
    }

    /** With the row in its low bits every key is unique, which makes the sort stable. */
    private void makeKeys(long[] times, int size, long least, int rowBits) {
        bounds.elementsCount = 0;
        long previous = Long.MAX_VALUE;
        for (int i = 0; i < size; i++) {
            if (times[i] < previous) {
                bounds.add(i);
            }
            previous = times[i];
            keys[i] = (previous - least) << rowBits | i;
        }
        bounds.add(size);
    }

    /** Halves the number of sorted stretches. */
    private void mergeNeighbours() {
        int[] starts = bounds.buffer;
        int last = bounds.size() - 1;
        int kept = 0;
        for (int i = 0; i < last; i += 2) {
            merge(keys, starts[i], starts[i + 1], starts[Math.min(i + 2, last)], merged);
            starts[kept++] = starts[i];
        }
        starts[kept] = starts[last];
        bounds.elementsCount = kept + 1;
        long[] swapped = keys;
        keys = merged;
        merged = swapped;
    }

    /** Threads interleave at random, so the choice of side is arithmetic and not a branch. */
    private static void merge(long[] keys, int from, int middle, int to, long[] out) {
        int left = from;
        int right = middle;
        while (left < middle && right < to) {
            long difference = keys[right] - keys[left];
            long takesRight = difference >> 63;
            out[left + right - middle] = keys[left] + (difference & takesRight);
            right -= (int) takesRight;
            left += 1 + (int) takesRight;
        }
        System.arraycopy(keys, left, out, left + right - middle, middle - left);
        System.arraycopy(keys, right, out, right, to - right);
    }
}
