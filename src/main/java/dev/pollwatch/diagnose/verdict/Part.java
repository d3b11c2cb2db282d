package dev.pollwatch.diagnose.verdict;

import java.util.Locale;

/** The four parts of a span's time, by what its task was doing. */
public enum Part {
    RUNNING("running"),
    DELAY("waiting for a worker"),
    WAITING("waiting"),
    UNKNOWN("between polls");

    private final String phrase;

    Part(String phrase) {
        this.phrase = phrase;
    }

    /** Its column in {@code spans} and {@code span_windows}. */
    public String column() {
        return name().toLowerCase(Locale.ROOT) + "_ns";
    }

    String phrase() {
        return phrase;
    }
}
