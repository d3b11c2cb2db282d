package dev.pollwatch.query.page;

import dev.pollwatch.query.Database;
import dev.pollwatch.query.report.Histograms;
import dev.pollwatch.query.report.HostRows;
import dev.pollwatch.query.report.ResourceSlot;
import dev.pollwatch.query.report.TimeAxis;
import dev.pollwatch.query.report.Totals;
import dev.pollwatch.store.table.Rollup;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The polls, workers and processes of a scope, in all and over time.
 *
 * @param points one for each slot that has data
 */
public record Charts(TimeAxis axis, Totals totals, List<Point> points, List<ResourceSlot> resources) {
    /** One slot of time. What was not measured is null. */
    public record Point(
            int slot,
            @Nullable Long p50DurationNs,
            @Nullable Long p99DurationNs,
            @Nullable Long maxDurationNs,
            @Nullable Long p50DelayNs,
            @Nullable Long p99DelayNs,
            @Nullable Long maxDelayNs,
            @Nullable Double busyShare,
            @Nullable Double maxBusyShare) {}

    public static Charts read(Database database) {
        TimeAxis axis = TimeAxis.read(database);
        HostRows.create(database, axis);
        Rollup times = database.scope().hosts().isEmpty() ? Rollup.POLLS : Rollup.HOST_TIMES;
        database.attach(axis.stepNs(), times);
        Histograms.ofPolls(database, "slot_histograms", times, axis.slotOf("first_ns"));
        List<Point> points = database.list(Point.class, """
                SELECT * EXCLUDE (duration_histogram, delay_histogram), %2$s FROM (
                  SELECT slot, max(max_duration_ns) AS max_duration_ns, max(max_delay_ns) AS max_delay_ns
                  FROM host_rows WHERE source <> 'workers' GROUP BY slot)
                FULL JOIN (
                  SELECT slot, %1$s AS busy_share, max(share) AS max_busy_share FROM (
                    SELECT slot, %1$s AS share, sum(busy_ns) AS busy_ns, sum(observed_ns) AS observed_ns
                    FROM host_rows WHERE source <> 'polls' GROUP BY service, host, slot)
                  GROUP BY slot) USING (slot)
                LEFT JOIN slot_histograms ON key = slot ORDER BY slot""".formatted(HostRows.BUSY_SHARE, Histograms.pollQuantiles()));
        return new Charts(axis, Totals.read(database, "slot_histograms"), points, ResourceSlot.read(database, axis));
    }
}
