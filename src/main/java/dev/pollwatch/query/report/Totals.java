package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import org.jspecify.annotations.Nullable;

/** The headline figures. What was not measured is null. */
public record Totals(
        long polls,
        long measuredPolls,
        @Nullable Long p99DurationNs,
        @Nullable Long maxDurationNs,
        @Nullable Long p99DelayNs,
        @Nullable Long maxDelayNs,
        @Nullable Double busyShare,
        @Nullable Long observedNs,
        long unparks,
        long kernelWaitReadings,
        @Nullable Long meanKernelWaitNs,
        @Nullable Long maxKernelWaitNs) {

    /**
     * Needs {@code host_sums}, and takes the name of a table of {@linkplain Histograms#ofPolls the polls' histograms}.
     */
    public static Totals read(Database database, String histograms) {
        return database.one(Totals.class, """
                SELECT * EXCLUDE (duration_histogram, delay_histogram), %s
                FROM (
                  SELECT coalesce(sum(polls), 0) AS polls,
                    coalesce(sum(measured_polls), 0) AS measured_polls,
                    max(max_duration_ns) AS max_duration_ns, max(max_delay_ns) AS max_delay_ns,
                    %s AS busy_share, nullif(sum(observed_ns), 0) AS observed_ns,
                    coalesce(sum(unparks), 0) AS unparks,
                    coalesce(sum(kernel_wait_readings), 0) AS kernel_wait_readings,
                    sum(kernel_wait_ns) // nullif(sum(kernel_wait_readings), 0) AS mean_kernel_wait_ns,
                    max(max_kernel_wait_ns) AS max_kernel_wait_ns
                  FROM host_sums
                )
                LEFT JOIN %s ON true LEFT JOIN %s ON true""".formatted(
                        Histograms.pollQuantiles(),
                        HostRows.BUSY_SHARE,
                        Histograms.merged(
                                "(SELECT 1 AS one, duration_histogram FROM %s)".formatted(histograms),
                                "one",
                                "duration_histogram"),
                        Histograms.merged(
                                "(SELECT 1 AS other, delay_histogram FROM %s)".formatted(histograms),
                                "other",
                                "delay_histogram")));
    }
}
