package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import dev.pollwatch.query.Sql;
import dev.pollwatch.store.table.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The working table {@code sampled_windows}: the rows of {@code spawn_windows} whose histograms are read, each with the
 * number of rows that it stands for. A small scope has them all.
 *
 * <p>An hour of a large fleet has a billion buckets, and merely decoding them is slow. So a large scope is thinned
 * twice. First each slot of time keeps a run of its windows, on every host, which lets DuckDB skip whole row groups.
 * Then each common location keeps a share of its rows in those. Both choices go by a hash, so a report can be repeated.
 */
record WindowSample(long rowsRead, long rows) {
    /**
     * How many rows may be decoded, and how many of those added up.
     *
     * @param countsOtherHosts whether to count the rows that are decoded only to get past them
     */
    record Budget(long decoded, long merged, boolean countsOtherHosts) {
        static final Budget DEFAULT = new Budget(600_000, 100_000);
        static final Budget SITE = new Budget(DEFAULT.decoded, DEFAULT.merged, true);

        Budget(long decoded, long merged) {
            this(decoded, merged, false);
        }
    }

    private static final long LEAST_ROWS_PER_LOCATION = 1_000;
    private static final int LONGEST_IN_LIST = 20_000;
    private static final int LONGEST_SEARCHED_LIST = 500;

    private record Starts(List<Long> startsNs) {}

    static WindowSample create(Database database, TimeAxis axis, Budget budget) {
        String slot = axis.slotOf("window_start_ns");
        database.execute("""
                CREATE TABLE picks AS
                WITH cells AS (
                  SELECT service, spawn_loc, window_start_ns, count(*) AS n FROM raw_spawn_windows GROUP BY ALL
                ), runs AS (
                  SELECT window_start_ns,
                    (row_number() OVER (slot ORDER BY window_start_ns) + hash(%1$s) %% 997) %% count(*) OVER slot
                      < count(*) OVER slot * %2$s / greatest(sum(sum(n)) OVER (), %5$s) AS in_run
                  FROM cells GROUP BY window_start_ns WINDOW slot AS (PARTITION BY %1$s)
                ), picked AS (
                  SELECT *, sum(n) OVER location AS location_rows, dense_rank() OVER (ORDER BY service, spawn_loc) AS location
                  FROM cells JOIN runs USING (window_start_ns)
                  WINDOW location AS (PARTITION BY service, spawn_loc)
                  -- A location that no run holds is rare, and keeps all its windows.
                  QUALIFY in_run OR NOT bool_or(in_run) OVER location)
                SELECT *, sum(n) OVER (PARTITION BY location) AS picked_rows,
                  greatest(1, least(ceil(sum(n) OVER () / %3$s), picked_rows // %4$s))::ubigint AS stride
                FROM picked""".formatted(
                        slot,
                        budget.decoded(),
                        budget.merged(),
                        LEAST_ROWS_PER_LOCATION,
                        budget.countsOtherHosts() ? database.rowsAroundHosts(Table.SPAWN_WINDOWS) : 0));
        database.execute("""
                CREATE TABLE sampled_windows AS
                SELECT location, %s AS slot, stride * location_rows / picked_rows AS weight, duration_histogram, delay_histogram
                FROM (FROM raw_spawn_windows WHERE %s) w JOIN picks p USING (service, window_start_ns)
                WHERE w.spawn_loc IS NOT DISTINCT FROM p.spawn_loc
                  AND hash(host, boot_id, window_start_ns, location) %% stride = 0""".formatted(slot, scanFilter(database, "picks")));
        return database.one(WindowSample.class, """
                SELECT (SELECT count(*) FROM sampled_windows) AS rows_read, coalesce(sum(location_rows), 0) AS "rows"
                FROM (SELECT DISTINCT location, location_rows FROM picks)""");
    }

    /**
     * Repeats the join's choice of windows in forms that reach the Parquet reader. For IN it skips row groups, and for
     * list_contains also rows, at a cost per row that grows with the list.
     */
    static String scanFilter(Database database, String picks) {
        String sql = "SELECT coalesce(list(DISTINCT window_start_ns), []) AS starts_ns FROM " + picks;
        List<Long> starts = database.one(Starts.class, sql).startsNs();
        List<String> conditions = new ArrayList<>();
        if (!starts.isEmpty() && starts.size() <= LONGEST_IN_LIST) {
            String list = starts.stream().map(String::valueOf).collect(Collectors.joining(", "));
            conditions.add("window_start_ns IN (" + list + ")");
            if (starts.size() <= LONGEST_SEARCHED_LIST) {
                conditions.add("list_contains([" + list + "], window_start_ns)");
            }
        }
        return Sql.all(conditions);
    }

    boolean isWhole() {
        return rowsRead == rows;
    }
}
