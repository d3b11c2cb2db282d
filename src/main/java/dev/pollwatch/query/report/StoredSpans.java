package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.verdict.Assessor;
import dev.pollwatch.diagnose.verdict.Requests;
import dev.pollwatch.diagnose.verdict.Sums;
import dev.pollwatch.query.Database;

/**
 * Adds up {@code span_windows} over hosts for an {@link Assessor}, and leaves the sums per series and window in the
 * working table {@code span_sums}.
 */
final class StoredSpans {
    private static final int LEAST_WINDOWS = 30;
    private static final int LEAST_ROWS_PER_SERIES = 1_000;
    private static final String SERIES =
            "service, coalesce(route, request_name) AS route, method, name, parent_name, role";
    private static final String SUMS =
            "sum(COLUMNS(['spans', 'running_ns', 'delay_ns', 'waiting_ns', 'unknown_ns', 'failures', 'with_status']))";

    /**
     * The rows of requests and their steps. Release 0.2 gave an inner span its route and left it a step, so in its rows
     * a route's outermost span stands in for the request.
     */
    private static final String JUDGED = """
            SELECT w.* REPLACE (if(o.name IS NULL, w.parent_name, NULL) AS parent_name, if(o.name IS NULL, role, 'request') AS role)
            FROM raw_span_windows w LEFT JOIN outermost o
              ON (w.service, w.route, w.name, w.parent_name) = (o.service, o.route, o.name, o.parent_name)
            WHERE role IN ('request', 'step')""";

    private static final String OUTERMOST = """
            CREATE TABLE outermost AS
            FROM (SELECT DISTINCT service, route, name, parent_name FROM raw_span_windows WHERE with_status IS NULL AND route IS NOT NULL)
            WINDOW its AS (PARTITION BY service, route)
            QUALIFY count(parent_name) OVER its = count(*) OVER its AND NOT list_contains(list(name) OVER its, parent_name)""";

    private record Size(long series, long windows, long storedRows) {}

    private StoredSpans() {}

    /** SQL for the rows of requests and their steps. Ask once of a database. */
    static String judged(Database database) {
        database.execute(OUTERMOST);
        return JUDGED;
    }

    static void addTo(Assessor assessor, Database database, WindowSample.Budget budget) {

        database.execute("""
                CREATE TABLE span_sums AS
                SELECT %s, window_start_ns, max(window_ns) AS window_ns, count(*) AS stored_rows,
                  max(max_elapsed_ns) AS max_elapsed_ns, %s
                FROM (%s) GROUP BY ALL""".formatted(SERIES, SUMS, judged(database)));
        Size size = database.one(Size.class, """
                        SELECT count(DISTINCT (service, route, method, name, parent_name)) AS series,
                          count(DISTINCT window_start_ns) AS windows, coalesce(sum(stored_rows), 0) AS stored_rows
                        FROM span_sums""");
        if (size.series() > 0) {
            addSums(assessor, database);
            addHistograms(assessor, database, size, budget);
        }
    }

    /** The busiest routes first. The first few windows stay apart, which shows whether there are enough for a trend. */
    private static void addSums(Assessor assessor, Database database) {
        database.forEach(Sums.Spans.class, assessor::add, """
                SELECT service, route, route AS request_name, method, name, parent_name, role, min(window_start_ns) AS window_start_ns,
                  max(s.window_start_ns + window_ns) - min(s.window_start_ns) AS window_ns,
                  max(max_elapsed_ns) AS max_elapsed_ns, %s
                FROM (SELECT *, least(%s, dense_rank() OVER (ORDER BY window_start_ns)) AS nth FROM span_sums) s GROUP BY service, route, method, name, parent_name, role, nth
                ORDER BY sum(sum(s.spans)) OVER (PARTITION BY service, route) DESC, service, route""".formatted(SUMS, Requests.LEAST_WINDOWS));
    }

    /**
     * A large scope is thinned as for a {@link WindowSample}: to some of its windows, and in those to a share of the
     * rows of each common series.
     */
    private static void addHistograms(Assessor assessor, Database database, Size size, WindowSample.Budget budget) {
        database.execute(
                """
                CREATE TABLE span_picks AS FROM span_sums
                WHERE hash(window_start_ns) %% %s = 0""".formatted(Math.min(size.windows() / LEAST_WINDOWS, size.storedRows() / budget.decoded()) + 1));
        String sql = """
                WITH strides AS (
                  SELECT service, route, name, parent_name AS its_parent,
                    greatest(1, least(ceil(sum(sum(stored_rows)) OVER () / ?), sum(stored_rows) // ?))::ubigint AS stride
                  FROM span_picks GROUP BY service, route, name, parent_name
                ), buckets AS (
                  SELECT service, route, method, name, parent_name, role, unnest(map_entries(elapsed_histogram)) AS bucket
                  FROM (SELECT %s, host, window_start_ns, elapsed_histogram FROM (%s) WHERE %s)
                  JOIN strides USING (service, route, name)
                  WHERE parent_name IS NOT DISTINCT FROM its_parent AND hash(host, window_start_ns) %% stride = 0)
                SELECT service, route, route AS request_name, method, name, parent_name, role, map(list(middle_ns), list(spans)) AS elapsed_histogram FROM (
                  SELECT service, route, method, name, parent_name, role, bucket.key AS middle_ns, sum(bucket.value)::bigint AS spans
                  FROM buckets GROUP BY ALL)
                GROUP BY ALL""".formatted(SERIES, JUDGED, WindowSample.scanFilter(database, "span_picks"));
        database.forEach(Sums.Latencies.class, assessor::add, sql, budget.merged(), LEAST_ROWS_PER_SERIES);
    }
}
