package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;

/**
 * The working table {@code histograms}: polls' durations and delays merged per spawn location, and
 * per slot of time.
 *
 * <p>An hour of a large fleet has a billion buckets, which take minutes to add up. So a location
 * with too many windows contributes a pseudo-random sample of them, weighted to stand for all.
 */
record Quantiles(long windowsRead, long windows) {
    /** The p50 and p99 columns, for a row that has both histograms and their exact maxima. */
    static final String COLUMNS =
            String.join(
                    ", ",
                    column("duration", 50),
                    column("duration", 99),
                    column("delay", 50),
                    column("delay", 99));

    private static final long WINDOW_BUDGET = 100_000;
    private static final long LEAST_WINDOWS_PER_LOCATION = 2_000;

    static Quantiles create(Database database, TimeAxis axis) {
        return create(database, axis, WINDOW_BUDGET);
    }

    static Quantiles create(Database database, TimeAxis axis, long windowBudget) {
        database.execute(
                """
                CREATE TABLE strides AS
                SELECT row_number() OVER () AS location, service, spawn_loc, windows,
                  greatest(1, least(ceil(sum(windows) OVER () / %s)::bigint, windows // %s)) AS stride
                FROM (SELECT service, spawn_loc, count(*) AS windows FROM raw_spawn_windows GROUP BY ALL)"""
                        .formatted(windowBudget, LEAST_WINDOWS_PER_LOCATION));
        database.execute(
                """
                CREATE TABLE buckets AS
                SELECT location, slot, is_delay, entry.key AS bucket, sum(entry.value * stride)::bigint AS weight
                FROM (
                  SELECT location, slot, stride, is_delay, unnest(map_entries(histogram)) AS entry
                  FROM (
                    SELECT location, %s AS slot, stride, unnest([false, true]) AS is_delay,
                      unnest([duration_histogram, delay_histogram]) AS histogram
                    FROM raw_spawn_windows w JOIN strides s
                      ON w.service = s.service AND w.spawn_loc IS NOT DISTINCT FROM s.spawn_loc
                    WHERE hash(host, boot_id, window_start_ns, location) %% stride::ubigint = 0))
                GROUP BY ALL"""
                        .formatted(axis.slotOf("window_start_ns")));
        database.execute(
                """
                CREATE TABLE histograms AS
                SELECT service, spawn_loc, slot, duration, delay FROM (
                  SELECT location, slot,
                    map_from_entries(list((bucket, weight)) FILTER (NOT is_delay)) AS duration,
                    map_from_entries(list((bucket, weight)) FILTER (is_delay)) AS delay
                  FROM (
                    SELECT location, slot, is_delay, bucket, sum(weight)::bigint AS weight FROM buckets
                    GROUP BY GROUPING SETS ((location, is_delay, bucket), (slot, is_delay, bucket)))
                  GROUP BY location, slot)
                LEFT JOIN strides USING (location)""");
        return database.one(
                Quantiles.class,
                """
                SELECT coalesce(sum(windows // stride), 0) AS windows_read, coalesce(sum(windows), 0) AS windows
                FROM strides""");
    }

    /** The middle of the last bucket may lie above the maximum. */
    private static String column(String histogram, int percent) {
        return """
                CASE WHEN cardinality(%1$s) > 0
                  THEN least(histogram_quantile(%1$s, %2$s / 100), max_%1$s_ns) END AS p%2$s_%1$s_ns"""
                .formatted(histogram, percent);
    }

    boolean sampled() {
        return windowsRead < windows;
    }
}
