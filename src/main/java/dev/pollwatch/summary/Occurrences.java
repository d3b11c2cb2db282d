package dev.pollwatch.summary;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;

/** Some cases of one kind: how many, the sum of their values, the time they span, and the worst. */
public record Occurrences(long count, long sum, long startNs, long endNs, Example worst) {
    private static final int VERSION = 1;

    public static Occurrences of(Example only) {
        return new Occurrences(1, only.value(), only.startNs(), only.endNs(), only);
    }

    public Occurrences plus(Occurrences other) {
        Example worse = Example.WORST_FIRST.compare(worst, other.worst) <= 0 ? worst : other.worst;
        return new Occurrences(
                count + other.count,
                sum + other.sum,
                Math.min(startNs, other.startNs),
                Math.max(endNs, other.endNs),
                worse);
    }

    public void write(WireWriter out) {
        out.part(
                VERSION, fields -> worst.write(fields.i64(count).i64(sum).i64(startNs).i64(endNs)));
    }

    public static Occurrences read(WireReader in) {
        return in.part(
                Occurrences.class,
                VERSION,
                version ->
                        new Occurrences(in.i64(), in.i64(), in.i64(), in.i64(), Example.read(in)));
    }
}
