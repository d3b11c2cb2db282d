package dev.pollwatch.query.compare;

import dev.pollwatch.query.Database;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A spawn location's polls on one host, in one block of windows. Those of all locations together have {@code overall}
 * set.
 *
 * @param cappedMeanNs the mean duration when the slowest 1% count as p99
 */
record PollBlock(
        boolean isAfter,
        boolean overall,
        @Nullable String spawnLoc,
        String host,
        long polls,
        long durationSumNs,
        @Nullable Double cappedMeanNs,
        @Nullable Double p99DurationNs,
        long measuredPolls,
        @Nullable Double p99DelayNs)
        implements Block {
    private static final int LEAST_FOR_MEAN = 20;

    @Override
    public long count() {
        return polls;
    }

    @Override
    public @Nullable Double value(Metric metric) {
        return switch (metric) {
            case COST_PER_POLL -> polls < LEAST_FOR_MEAN ? null : cappedMeanNs;
            case MEAN_DURATION -> polls < LEAST_FOR_MEAN ? null : (double) durationSumNs / polls;
            case P99_DURATION -> polls < LEAST_FOR_P99 ? null : p99DurationNs;
            case P99_DELAY -> measuredPolls < LEAST_FOR_P99 ? null : p99DelayNs;
            default -> null;
        };
    }

    /** False if some windows leave out the polls for task dumps, and others are from before that was done. */
    static boolean areCountedAlike(Database database) {
        record Counting(boolean alike) {}
        String sql =
                "SELECT count(dump_polls) = count(*) OR coalesce(sum(dump_polls), 0) = 0 AS alike FROM raw_spawn_windows JOIN sides USING (%s)";
        return database.one(Counting.class, sql.formatted(Sides.KEY)).alike();
    }

    static List<PollBlock> read(Database database) {
        String sql = """
                WITH windows AS NOT MATERIALIZED (FROM raw_spawn_windows JOIN sides USING (%s)),
                sums AS (
                  SELECT is_after, host, block, spawn_loc, grouping(spawn_loc) = 1 AS overall, sum(polls) AS polls,
                    sum(duration_sum_ns) AS duration_sum_ns, sum(measured_polls) AS measured_polls
                  FROM windows GROUP BY is_after, host, block, ROLLUP (spawn_loc)
                ), buckets AS (
                  SELECT is_after, host, block, spawn_loc, is_delay, entry.key AS ns, sum(entry.value) AS weight
                  FROM (
                    SELECT * EXCLUDE (histogram), unnest(map_entries(histogram)) AS entry
                    FROM (
                      SELECT is_after, host, block, spawn_loc, unnest([false, true]) AS is_delay,
                        unnest([duration_histogram, delay_histogram]) AS histogram
                      FROM windows))
                  GROUP BY ALL
                ), ranked AS (
                  SELECT *, sum(weight) OVER (histogram ORDER BY ns) >= 0.99 * sum(weight) OVER histogram AS in_tail
                  FROM (
                    SELECT is_after, host, block, spawn_loc, grouping(spawn_loc) = 1 AS overall, is_delay, ns, sum(weight) AS weight
                    FROM buckets GROUP BY is_after, host, block, is_delay, ns, ROLLUP (spawn_loc))
                  WINDOW histogram AS (PARTITION BY is_after, host, block, spawn_loc, overall, is_delay)
                ), tails AS (
                  SELECT is_after, host, block, spawn_loc AS tail_loc, overall,
                    min(ns) FILTER (in_tail AND NOT is_delay) AS p99_duration_ns,
                    min(ns) FILTER (in_tail AND is_delay) AS p99_delay_ns,
                    (coalesce(sum(ns * weight) FILTER (NOT in_tail AND NOT is_delay), 0)
                      + p99_duration_ns * sum(weight) FILTER (in_tail AND NOT is_delay))
                      / sum(weight) FILTER (NOT is_delay) AS capped_mean_ns
                  FROM ranked GROUP BY is_after, host, block, spawn_loc, overall)
                FROM sums JOIN tails USING (is_after, host, block, overall)
                WHERE spawn_loc IS NOT DISTINCT FROM tail_loc
                ORDER BY is_after, overall, spawn_loc, host, block""".formatted(Sides.KEY);
        return database.list(PollBlock.class, sql);
    }
}
