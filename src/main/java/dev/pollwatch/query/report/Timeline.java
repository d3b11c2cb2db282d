package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The whole scope over time, with an entry for each slot that has data. */
record Timeline(List<Point> points) {
    record Point(
            int slot,
            @Nullable Long p50DurationNs,
            @Nullable Long p99DurationNs,
            @Nullable Long maxDurationNs,
            @Nullable Long p50DelayNs,
            @Nullable Long p99DelayNs,
            @Nullable Long maxDelayNs,
            @Nullable Double busyShare,
            @Nullable Double maxBusyShare) {}

    static Timeline read(Database database) {
        String sql = """
                SELECT * EXCLUDE (duration, delay), %s FROM (
                  SELECT slot, max(max_duration_ns) AS max_duration_ns, max(max_delay_ns) AS max_delay_ns,
                    sum(busy_ns) / sum(observed_ns) AS busy_share, max(busy_ns / observed_ns) AS max_busy_share
                  FROM host_slots GROUP BY slot)
                LEFT JOIN histograms USING (slot) ORDER BY slot""".formatted(Quantiles.COLUMNS);
        return new Timeline(database.list(Point.class, sql));
    }
}
