package dev.pollwatch.stats;

import com.carrotsearch.hppc.LongArrayList;
import dev.pollwatch.trace.TimedBlock;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;

/** Stretches of monotonic time, grouped by runtime. */
public final class Intervals {
    private final Map<String, LongArrayList> bounds = new TreeMap<>();

    void add(String runtime, long fromNs, long toNs) {
        bounds.computeIfAbsent(runtime, unseen -> new LongArrayList()).add(fromNs, toNs);
    }

    /** One runtime's spans, ready for many questions. */
    public Index index(String runtime) {
        LongArrayList own = bounds.getOrDefault(runtime, new LongArrayList(0));
        return new Index(every(own, 0), every(own, 1));
    }

    private static long[] every(LongArrayList bounds, int side) {
        long[] times = new long[bounds.size() / 2];
        Arrays.setAll(times, i -> bounds.get(2 * i + side));
        Arrays.sort(times);
        return times;
    }

    /** Starts and ends, each sorted, with their running sums. */
    public static final class Index {
        private final long[] starts;
        private final long[] ends;
        private final long[] startSums;
        private final long[] endSums;

        private Index(long[] starts, long[] ends) {
            this.starts = starts;
            this.ends = ends;
            this.startSums = runningSums(starts);
            this.endSums = runningSums(ends);
        }

        /** The sum of every span's overlap with a stretch. */
        public long overlap(long fromNs, long toNs) {
            return coveredBefore(toNs) - coveredBefore(fromNs);
        }

        /** The same for spans that do not overlap each other, leaving out the short pieces. */
        public long overlapInPiecesFrom(long leastNs, long fromNs, long toNs) {
            long total = 0;
            for (int i = TimedBlock.countBefore(ends, ends.length, fromNs);
                    i < starts.length && starts[i] < toNs;
                    i++) {
                long piece = Math.min(ends[i], toNs) - Math.max(starts[i], fromNs);
                total += piece >= leastNs ? piece : 0;
            }
            return total;
        }

        /** The products may wrap around, but their difference is right. */
        private long coveredBefore(long timeNs) {
            int started = TimedBlock.countBefore(starts, starts.length, timeNs);
            int ended = TimedBlock.countBefore(ends, ends.length, timeNs);
            return (started - ended) * timeNs - startSums[started] + endSums[ended];
        }

        private static long[] runningSums(long[] values) {
            long[] sums = new long[values.length + 1];
            for (int i = 0; i < values.length; i++) {
                sums[i + 1] = sums[i] + values[i];
            }
            return sums;
        }
    }
}
