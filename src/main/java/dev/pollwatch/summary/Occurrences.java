package dev.pollwatch.summary;

import dev.pollwatch.base.wire.Stored;

/** Some cases of one kind: how many, the sum of their values, the time they span, and the worst. */
@Stored
public record Occurrences(long count, long sum, long startNs, long endNs, Example worst) {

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
}
