package dev.pollwatch.base.config;

import java.util.Locale;

/** Which polls and samples are stored. The other tables are the same either way. */
public enum Detail {
    ALL,
    /** Per process and window, the longest polls and the longest delays, with their samples. */
    NOTABLE;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
