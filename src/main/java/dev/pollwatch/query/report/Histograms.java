package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import dev.pollwatch.store.table.Rollup;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** SQL that merges histograms, and takes their quantiles. */
public final class Histograms {
    private Histograms() {}

    /** A subquery with some keys and the sum of a column's histograms, for each group of rows that has any bucket. */
    public static String merged(String rows, String keys, String column) {
        return """
                (SELECT %2$s, map(list(ns), list(n)) AS %3$s FROM (
                  SELECT %2$s, entry.key AS ns, sum(entry.value)::bigint AS n
                  FROM (SELECT %2$s, unnest(map_entries(%3$s)) AS entry FROM %1$s) GROUP BY ALL)
                GROUP BY ALL)""".formatted(rows, keys, column);
    }

    /** A column for a quantile of a histogram. The middle of the last bucket may lie above the maximum. */
    public static String quantile(String histogram, int percent, String maximum, String name) {
        return "if(%1$s IS NULL, NULL, least(histogram_quantile(%1$s, %2$s / 100), %3$s)) AS %4$s"
                .formatted(histogram, percent, maximum, name);
    }

    /** The p50 and p99 of polls, for a row that has both their histograms and their maxima. */
    public static String pollQuantiles() {
        return Stream.of("duration", "delay")
                .flatMap(of -> Stream.of(50, 99)
                        .map(percent -> quantile(
                                of + "_histogram", percent, "max_" + of + "_ns", "p" + percent + "_" + of + "_ns")))
                .collect(Collectors.joining(", "));
    }

    /** Makes a working table with the polls' two histograms for each value of an expression on an attached rollup. */
    public static void ofPolls(Database database, String table, Rollup rollup, String key) {
        // One pass for both, since a host's rows are slow to find.
        database.createOnce(table, """
                SELECT key, map_from_entries(list((duration, durations)) FILTER (duration IS NOT NULL)) AS duration_histogram,
                  map_from_entries(list((delay, delays)) FILTER (delay IS NOT NULL)) AS delay_histogram
                FROM (
                  SELECT key, duration, delay, sum(durations)::bigint AS durations, sum(delays)::bigint AS delays FROM (
                    SELECT %s AS key, unnest(map_keys(duration_histogram)) AS duration, unnest(map_values(duration_histogram)) AS durations,
                      unnest(map_keys(delay_histogram)) AS delay, unnest(map_values(delay_histogram)) AS delays
                    FROM sum_%s)
                  GROUP BY GROUPING SETS ((key, duration), (key, delay)))
                GROUP BY key""".formatted(key, rollup));
    }
}
