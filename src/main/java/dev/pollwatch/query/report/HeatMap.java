package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Each host over time. Values are rounded, to microseconds and thousandths, to keep the page small.
 *
 * @param total how many hosts there are; the rows are those with the longest polls
 */
record HeatMap(List<Host> hosts, long total) {
    private static final int MAX_CELLS = 200_000;

    /** Each list has a value, or null, per slot. */
    record Host(
            String service,
            String host,
            List<@Nullable Number> durationUs,
            List<@Nullable Number> delayUs,
            List<@Nullable Number> busyPermille) {}

    private record Total(long total) {}

    static HeatMap read(Database database, TimeAxis axis) {
        String sql = """
                WITH hosts AS (
                  SELECT service, host, max(max_duration_ns) AS longest FROM host_slots
                  GROUP BY ALL ORDER BY longest DESC, service, host LIMIT ?)
                SELECT service, host,
                  list(ceil(max_duration_ns / 1e3)::bigint ORDER BY slot) AS duration_us,
                  list(ceil(max_delay_ns / 1e3)::bigint ORDER BY slot) AS delay_us,
                  list(round(1000 * busy_ns / observed_ns)::bigint ORDER BY slot) AS busy_permille
                FROM hosts CROSS JOIN range(?) AS slots(slot) LEFT JOIN host_slots USING (service, host, slot)
                GROUP BY service, host ORDER BY service, host""";
        return new HeatMap(
                database.list(Host.class, sql, MAX_CELLS / Math.max(1, axis.slots()), axis.slots()),
                database.one(Total.class, "SELECT count(DISTINCT (service, host)) AS total FROM host_slots")
                        .total());
    }
}
