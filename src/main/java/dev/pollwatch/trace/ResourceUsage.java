package dev.pollwatch.trace;

import dev.pollwatch.base.wire.Stored;
import java.util.List;

/**
 * One reading of {@code getrusage}. What was not recorded is {@link EventBlock#ABSENT}.
 *
 * @param counters the running totals of {@link #COUNTERS}
 */
@Stored
public record ResourceUsage(List<Long> counters, long maxRssBytes) {

    /** The names of dial9's fields, which are also those of the columns. */
    public static final List<String> COUNTERS = List.of(
            "user_cpu_ns",
            "system_cpu_ns",
            "minor_faults",
            "major_faults",
            "voluntary_context_switches",
            "involuntary_context_switches");
}
