package dev.pollwatch.trace;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.List;

/**
 * One reading of {@code getrusage}. What was not recorded is {@link EventBlock#ABSENT}.
 *
 * @param counters the running totals of {@link #COUNTERS}
 */
public record ResourceUsage(List<Long> counters, long maxRssBytes) {
    private static final int VERSION = 1;

    /** The names of dial9's fields, which are also those of the columns. */
    public static final List<String> COUNTERS =
            List.of(
                    "user_cpu_ns",
                    "system_cpu_ns",
                    "minor_faults",
                    "major_faults",
                    "voluntary_context_switches",
                    "involuntary_context_switches");

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.list(counters, (Long total, WireWriter to) -> to.i64(total))
                                .i64(maxRssBytes));
    }

    public static ResourceUsage read(WireReader in) {
        return in.part(
                ResourceUsage.class,
                VERSION,
                version -> new ResourceUsage(in.list(WireReader::i64), in.i64()));
    }
}
