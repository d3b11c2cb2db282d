package dev.pollwatch.segment;

import java.util.Locale;

/**
 * Everything that is counted because it could not be used. This one list feeds {@code
 * segments.anomalies}, the metrics, the summaries and the reference page.
 */
public enum Anomaly {
    UNFINISHED_POLLS(
            "Polls that were still open at a break or at the end of the input. They have no row."),
    UNPROVEN_POLLS(
            "Polls whose worker did not confirm their end: events were lost, or it changed threads."),
    ENDS_WITHOUT_START("Poll ends with no open poll: the start was lost, or lies before a break."),
    DROPPED_READINESS(
            "Tasks that were ready at a break or at the end of the input, and wakes and spawns too old to trust after a break."),
    FORCED_EVENTS("Events released by a forced frontier."),
    LATE_EVENTS("Events that arrived behind the frontier."),
    EXPIRED_TASKS("Tasks forgotten after an hour without an event."),
    EMPTY_STACKS("Samples dropped because their stack was empty."),
    UNSYMBOLIZED_SAMPLES("Samples in which no Rust function has a name: the binary was stripped."),
    SHALLOW_SAMPLES(
            "CPU samples of fewer than three frames. Some are normal; nearly all means a build without frame pointers."),
    UNREADABLE_EVENTS("Runtime events that lack a field they cannot do without."),
    AMBIGUOUS_KEY("Keys that neither their shape nor the metadata could split into host and boot."),
    NO_CLOCK_SYNC("Segments placed in wall time without a clock sync.");

    private final String description;

    Anomaly(String description) {
        this.description = description;
    }

    public String description() {
        return description;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
