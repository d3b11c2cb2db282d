package dev.pollwatch.job.config;

/** Durations as people type them. */
public final class Durations {
    private Durations() {}

    /** Flink knows microseconds only by the micro sign, and not as {@code us} or with a Greek mu. */
    public static String forFlink(String typed) {
        return typed.replaceFirst("(?i)^\\s*(\\d+)\\s*[uμ]s\\s*$", "$1micro");
    }
}
