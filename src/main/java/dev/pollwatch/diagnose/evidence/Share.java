package dev.pollwatch.diagnose.evidence;

import dev.pollwatch.summary.Excess;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.Stats;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The cases that a window counted among some readings. A healthy host has a few, and stays quiet. */
public record Share(@Nullable Occurrences found, long readings, long worst) {
    public long count() {
        return found == null ? 0 : found.count();
    }

    public double share() {
        return (double) count() / (double) readings;
    }

    /** Only where there are some. */
    public Occurrences cases() {
        return Objects.requireNonNull(found);
    }

    public static Share of(Stats stats, Excess excess, Measure readings, Measure worst) {
        return new Share(stats.cases(excess), stats.get(readings), Math.max(0, stats.get(worst)));
    }
}
