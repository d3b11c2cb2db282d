package dev.pollwatch.summary;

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

    public String phrase() {
        return phrase;
    }
}
