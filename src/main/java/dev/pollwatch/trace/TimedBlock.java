package dev.pollwatch.trace;

/** Rows in primitive columns, one of which is monotonic time. */
public interface TimedBlock<B extends TimedBlock<B>> {
    int size();

    /** The time column, which may be longer than {@link #size()}. */
    long[] times();

    /** A copy of the rows listed at {@code rows[from]} up to {@code rows[to]}. */
    B gather(int[] rows, int from, int to);

    /** A copy of a range of rows. */
    B copyRange(int from, int to);

    /** A copy of these rows followed by the other block's. */
    B concat(B other);

    /** Gives back what it has borrowed from the pool of arrays. It must not be used again. */
    default void recycle() {}

    default long firstNs() {
        return times()[0];
    }

    default long lastNs() {
        return times()[size() - 1];
    }

    /** A copy in order of time, in which equal times keep their order. */
    default B sorted() {
        return gather(new TimeOrder().of(times(), size()), 0, size());
    }

    /** In a sorted block, the number of rows before a time. */
    default int countBefore(long timeNs) {
        return countBefore(times(), size(), timeNs);
    }

    static int countBefore(long[] times, int size, long timeNs) {
        int low = 0;
        int high = size;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (times[middle] < timeNs) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
