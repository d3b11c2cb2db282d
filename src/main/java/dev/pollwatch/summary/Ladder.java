package dev.pollwatch.summary;

import dev.pollwatch.base.wire.WireException;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Map;
import org.apache.parquet.bytes.BytesUtils;

/**
 * Counts of durations between limits, four limits to each doubling, with the sum of the durations on each rung. It is
 * coarser than a {@link Histogram}, and small enough to keep a route's past in.
 */
public final class Ladder {
    public static final int RUNGS_PER_DOUBLING = 4;

    private static final int RUNG_BITS = 2;
    private static final long[] NONE = {};

    /** Sums are in this unit, since a day of a fleet's streams has too many nanoseconds for a long. */
    private static final double UNIT_NS = 256;

    private int first;

    // For each rung from the first on, of those on it or above it.
    private long[] counts = NONE;
    private long[] sums = NONE;

    public static Ladder of(Map<Long, Long> buckets) {
        Ladder ladder = new Ladder();
        buckets.forEach(ladder::add);
        return ladder;
    }

    public static int rungOf(long ns) {
        int shift = Math.max(0, Long.SIZE - 1 - RUNG_BITS - Long.numberOfLeadingZeros(ns));
        return shift * RUNGS_PER_DOUBLING + (int) (ns >>> shift);
    }

    /** The shortest duration on a rung. */
    public static long limitNs(int rung) {
        int shift = Math.max(0, rung / RUNGS_PER_DOUBLING - 1);
        return (long) (rung - shift * RUNGS_PER_DOUBLING) << shift;
    }

    public Ladder add(long ns, long count) {
        if (count > 0) {
            int rung = rungOf(ns);
            long sum = Math.round((double) ns * (double) count / UNIT_NS);
            cover(rung, rung);
            for (int i = 0; i <= rung - first; i++) {
                counts[i] += count;
                sums[i] += sum;
            }
        }
        return this;
    }

    public Ladder add(Ladder other) {
        return add(other, 1);
    }

    /** Takes out some that it holds. */
    public Ladder remove(Ladder part) {
        add(part, -1);
        int length = counts.length;
        while (length > 0 && counts[length - 1] == 0) {
            length--;
        }
        if (length < counts.length) {
            counts = Arrays.copyOf(counts, length);
            sums = Arrays.copyOf(sums, length);
        }
        return this;
    }

    /** A copy without so many of the shortest. */
    public Ladder withoutShortest(long count) {
        Ladder rest = new Ladder().add(this);
        long kept = Math.max(0, count() - count);
        for (int i = 0; i < counts.length && counts[i] > kept; i++) {
            rest.counts[i] = kept;
            rest.sums[i] = Math.round(sumNsOfLongest((double) kept) / UNIT_NS);
        }
        return kept == 0 ? new Ladder() : rest;
    }

    public long count() {
        return from(first);
    }

    /** How many are on a rung or above it. */
    public long from(int rung) {
        return at(counts, rung);
    }

    public double sumNsFrom(int rung) {
        return UNIT_NS * (double) at(sums, rung);
    }

    public int lowest() {
        return first;
    }

    /** Below {@link #lowest} if it is empty. */
    public int highest() {
        return first + counts.length - 1;
    }

    /** About how long the one with some rank is, where the longest has rank 1. It is 0 if there is none. */
    public long nsOfRank(double rank) {
        return Math.round(meanNsOn(rungOfRank(rank)));
    }

    /** What so large a share of them reach. */
    public long nsOfLongest(double share) {
        return nsOfRank(share * (double) count());
    }

    /** The mean of the middle half of that share, which unlike its median does not jump from rung to rung. */
    public long typicalNsOfLongest(double share) {
        double ranks = share * (double) count();
        return Math.round((sumNsOfLongest(0.75 * ranks) - sumNsOfLongest(0.25 * ranks)) / (0.5 * ranks));
    }

    private double sumNsOfLongest(double ranks) {
        int rung = rungOfRank(ranks);
        return sumNsFrom(rung + 1) + (ranks - (double) from(rung + 1)) * meanNsOn(rung);
    }

    private int rungOfRank(double rank) {
        int rung = highest();
        while (rung > first && (double) from(rung) < rank) {
            rung--;
        }
        return rung;
    }

    private double meanNsOn(int rung) {
        return (sumNsFrom(rung) - sumNsFrom(rung + 1)) / (double) Math.max(1, from(rung) - from(rung + 1));
    }

    private long at(long[] values, int rung) {
        int index = Math.max(0, rung - first);
        return index < values.length ? values[index] : 0;
    }

    private Ladder add(Ladder other, int sign) {
        if (other.count() > 0) {
            cover(other.first, other.highest());
            for (int i = 0; i <= other.highest() - first; i++) {
                int its = Math.max(0, first + i - other.first);
                counts[i] += sign * other.counts[its];
                sums[i] += sign * other.sums[its];
            }
        }
        return this;
    }

    private void cover(int low, int high) {
        int from = counts.length == 0 ? low : Math.min(first, low);
        int length = (counts.length == 0 ? high : Math.max(highest(), high)) - from + 1;
        if (length > counts.length) {
            counts = widen(counts, first - from, length);
            sums = widen(sums, first - from, length);
            first = from;
        }
    }

    /** The rungs that are added below have what the lowest had. */
    private static long[] widen(long[] values, int below, int length) {
        long[] wider = new long[length];
        if (values.length > 0) {
            Arrays.fill(wider, 0, below, values[0]);
            System.arraycopy(values, 0, wider, below, values.length);
        }
        return wider;
    }

    /** From the top down and as varints, since ladders are most of a route's state. */
    void write(WireWriter out) throws IOException {
        ByteArrayOutputStream rungs = new ByteArrayOutputStream(6 * counts.length);
        for (int rung = highest(); rung >= first; rung--) {
            BytesUtils.writeUnsignedVarLong(from(rung) - from(rung + 1), rungs);
            BytesUtils.writeUnsignedVarLong(at(sums, rung) - at(sums, rung + 1), rungs);
        }
        out.u8(first).u8(counts.length).bytes(rungs.toByteArray());
    }

    static Ladder read(WireReader in) throws IOException {
        Ladder ladder = new Ladder();
        ladder.first = in.u8();
        ladder.counts = new long[in.u8()];
        ladder.sums = new long[ladder.counts.length];
        // Parquet's reader would never stop at the end of damaged bytes.
        byte[] bytes = in.bytes();
        int padding = 2 * ladder.counts.length;
        InputStream rungs = new ByteArrayInputStream(Arrays.copyOf(bytes, bytes.length + padding));
        for (int i = ladder.counts.length - 1; i >= 0; i--) {
            ladder.counts[i] = ladder.from(ladder.first + i + 1) + BytesUtils.readUnsignedVarLong(rungs);
            ladder.sums[i] = ladder.at(ladder.sums, ladder.first + i + 1) + BytesUtils.readUnsignedVarLong(rungs);
        }
        if (rungs.available() != padding) {
            throw new WireException("a ladder's bytes do not match its rungs");
        }
        return ladder;
    }
}
