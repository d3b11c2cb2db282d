package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The headline figures. What was not measured is null. */
public record Totals(
        List<String> services,
        long hosts,
        long processes,
        long segments,
        @Nullable Long fromNs,
        @Nullable Long toNs,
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
     * Needs {@code host_slots}, and takes the name of a table of {@linkplain Histograms#ofPolls the polls' histograms}.
     */
    public static Totals read(Database database, String histograms) {
        Processes.create(database);
        WorkerSums.create(database);
        return database.one(Totals.class, """
                SELECT * EXCLUDE (duration_histogram, delay_histogram), %s
                FROM (
                  SELECT coalesce(list_sort(list(DISTINCT service)), []) AS services,
                    count(DISTINCT host) AS hosts, count(DISTINCT (service, host, boot_id)) AS processes
                  FROM (SELECT service, host, boot_id FROM processes
                        UNION SELECT service, host, boot_id FROM worker_sums)
                ), (
                  SELECT coalesce(sum("rows"), 0) AS segments, min(start_ns) AS from_ns, max(end_ns) AS to_ns FROM processes
                ), (
                  SELECT coalesce(sum(polls), 0) AS polls,
                    coalesce(sum(measured_polls), 0) AS measured_polls,
                    max(max_duration_ns) AS max_duration_ns, max(max_delay_ns) AS max_delay_ns,
                    sum(busy_ns) / sum(observed_ns) AS busy_share, sum(observed_ns) AS observed_ns,
                    coalesce(sum(unparks), 0) AS unparks,
                    coalesce(sum(kernel_wait_readings), 0) AS kernel_wait_readings,
                    sum(kernel_wait_ns) // nullif(sum(kernel_wait_readings), 0) AS mean_kernel_wait_ns,
                    max(max_kernel_wait_ns) AS max_kernel_wait_ns
                  FROM host_slots
                )
                LEFT JOIN %s ON true LEFT JOIN %s ON true""".formatted(
                        Histograms.pollQuantiles(),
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
