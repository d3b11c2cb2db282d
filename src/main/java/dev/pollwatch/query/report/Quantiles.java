package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;

/**
 * The working table {@code histograms}: the durations and delays of the {@link WindowSample}, merged per spawn location
 * in some rows, and per slot of time in the others.
 */
final class Quantiles {
    /** The p50 and p99 columns, for a row that has both histograms and their exact maxima. */
    static final String COLUMNS =
            String.join(", ", column("duration", 50), column("duration", 99), column("delay", 50), column("delay", 99));

    private Quantiles() {}

    static void create(Database database) {
        database.execute("""
                CREATE TABLE histograms AS
                WITH buckets AS (
                  SELECT location, slot, is_delay, entry.key AS bucket, sum(entry.value * weight) AS polls
                  FROM (
                    SELECT location, slot, weight, is_delay, unnest(map_entries(histogram)) AS entry
                    FROM (
                      SELECT location, slot, weight, unnest([false, true]) AS is_delay,
                        unnest([duration_histogram, delay_histogram]) AS histogram
                      FROM sampled_windows))
                  GROUP BY ALL)
                SELECT service, spawn_loc, slot, duration, delay FROM (
                  SELECT location, slot,
                    map_from_entries(list((bucket, polls)) FILTER (NOT is_delay)) AS duration,
                    map_from_entries(list((bucket, polls)) FILTER (is_delay)) AS delay
                  FROM (
                    SELECT location, slot, is_delay, bucket, sum(polls)::bigint AS polls FROM buckets
                    GROUP BY GROUPING SETS ((location, is_delay, bucket), (slot, is_delay, bucket)))
                  GROUP BY location, slot)
                LEFT JOIN (SELECT DISTINCT location, service, spawn_loc FROM picks) USING (location)""");
    }

    /** The middle of the last bucket may lie above the maximum. */
    private static String column(String histogram, int percent) {
        return """
                CASE WHEN cardinality(%1$s) > 0
                  THEN least(histogram_quantile(%1$s, %2$s / 100), max_%1$s_ns) END AS p%2$s_%1$s_ns""".formatted(histogram, percent);
    }
}
