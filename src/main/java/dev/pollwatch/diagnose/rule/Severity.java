package dev.pollwatch.diagnose.rule;

import java.util.Locale;

/** From least to most. */
public enum Severity {
    INFO,
    WARNING,
    CRITICAL;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
