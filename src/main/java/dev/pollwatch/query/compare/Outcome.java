package dev.pollwatch.query.compare;

import java.util.Locale;

/** The outcome of a comparison, or of one measure in it. */
public enum Outcome {
    REGRESSED,
    IMPROVED,
    UNCHANGED,
    INCONCLUSIVE;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
