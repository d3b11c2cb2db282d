package dev.pollwatch.diagnose;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A weighted vote. Ties go to the first in the order of their text, so that the order of the votes
 * does not matter.
 */
final class Votes<T> {
    private final Map<T, Long> weights = new LinkedHashMap<>();
    private long total;

    /** A null abstains, which counts against a majority. Every vote weighs at least 1. */
    void add(@Nullable T candidate, long weight) {
        total += Math.max(1, weight);
        if (candidate != null) {
            weights.merge(candidate, Math.max(1, weight), Long::sum);
        }
    }

    boolean isEmpty() {
        return weights.isEmpty();
    }

    long total() {
        return total;
    }

    long weightOf(@Nullable T candidate) {
        return weights.getOrDefault(candidate, 0L);
    }

    /** Heaviest first. */
    List<T> candidates() {
        return weights.keySet().stream()
                .sorted(
                        Comparator.comparingLong((T one) -> -weightOf(one))
                                .thenComparing(Object::toString))
                .toList();
    }

    @Nullable T winner() {
        return isEmpty() ? null : candidates().get(0);
    }

    /** The winner, if it has more than half. */
    @Nullable T majority() {
        T winner = winner();
        return weightOf(winner) * 2 > total ? winner : null;
    }

    <R> Votes<R> map(Function<T, @Nullable R> by) {
        Votes<R> mapped = new Votes<>();
        weights.forEach((candidate, weight) -> mapped.add(by.apply(candidate), weight));
        mapped.total = total;
        return mapped;
    }

    Votes<T> filter(Predicate<T> keep) {
        Votes<T> kept = new Votes<>();
        weights.keySet().stream().filter(keep).forEach(one -> kept.add(one, weightOf(one)));
        return kept;
    }
}
