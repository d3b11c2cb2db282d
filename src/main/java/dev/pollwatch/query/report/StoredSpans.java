package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.verdict.Assessor;
import dev.pollwatch.diagnose.verdict.Requests;
import dev.pollwatch.diagnose.verdict.Sums;
import dev.pollwatch.query.Database;
import dev.pollwatch.store.table.Rollup;
import java.util.List;

/** Adds up the spans of each route and step for an {@link Assessor}. */
public final class StoredSpans {
    private static final String SERIES =
            "service, coalesce(route, request_name) AS route, method, name, parent_name, role";
    private static final String SUMS =
            "sum(COLUMNS(['spans', 'running_ns', 'delay_ns', 'waiting_ns', 'unknown_ns', 'failures', 'with_status']))";

    private static final String JUDGED = """
            (SELECT w.* REPLACE (if(o.name IS NULL, w.parent_name, NULL) AS parent_name, if(o.name IS NULL, role, 'request') AS role)
            FROM %s w LEFT JOIN outermost o
              ON (w.service, w.route, w.name, w.parent_name) = (o.service, o.route, o.name, o.parent_name)
            WHERE role IN ('request', 'step'))""";

    private StoredSpans() {}

    /**
     * SQL for the rows of requests and their steps, in {@code sum_routes} or in a view like it. Release 0.2 gave an
     * inner span its route and left it a step, so in its rows a route's outermost span stands in for the request.
     */
    public static String judged(Database database, String view) {
        database.createOnce("outermost", """
                FROM (SELECT DISTINCT service, route, name, parent_name FROM %s WHERE with_status IS NULL AND route IS NOT NULL)
                WINDOW its AS (PARTITION BY service, route)
                QUALIFY count(parent_name) OVER its = count(*) OVER its AND NOT list_contains(list(name) OVER its, parent_name)""".formatted(view));
        // Without the join, a condition on the role reaches the files.
        return database.hasRows("outermost")
                ? JUDGED.formatted(view)
                : "(FROM %s WHERE role IN ('request', 'step'))".formatted(view);
    }

    /** Returns whether there are any. */
    static boolean addTo(Assessor assessor, Database database, boolean withQuantiles) {
        database.attach(Rollup.ROUTES);
        database.createOnce("span_sums", """
                SELECT service, route, request_name, method, name, parent_name, role, min(first_ns) AS first_ns, max(last_ns) AS last_ns,
                   max(max_elapsed_ns) AS max_elapsed_ns, %s
                FROM sum_routes GROUP BY service, route, request_name, method, name, parent_name, role, with_status IS NULL""".formatted(SUMS));
        List<Sums.Spans> busiestFirst =
                database.list(Sums.Spans.class, """
                SELECT *, route AS request_name FROM (
                  SELECT %s, min(first_ns) AS window_start_ns, max(last_ns) + 1 - min(first_ns) AS window_ns, max(max_elapsed_ns) AS max_elapsed_ns, %s
                  FROM %s GROUP BY ALL)
                ORDER BY sum(spans) OVER (PARTITION BY service, route) DESC, service, route""".formatted(SERIES, SUMS, judged(database, "span_sums")));
        if (busiestFirst.isEmpty()) {
            return false;
        }
        busiestFirst.forEach(assessor::add);
        database.forEach(Sums.Windows.class, assessor::add, """
                SELECT list(start_ns) AS starts_ns FROM (
                  SELECT DISTINCT unnest(range(first_ns, least(last_ns, first_ns + %1$s * window_ns), window_ns)) AS start_ns
                  FROM (SELECT DISTINCT first_ns, last_ns, window_ns FROM sum_routes) LIMIT %1$s)""".formatted(Requests.LEAST_WINDOWS));
        if (withQuantiles) {
            database.forEach(
                    Sums.Latencies.class,
                    assessor::add,
                    "SELECT *, route AS request_name FROM "
                            + Histograms.merged(
                                    "(SELECT %s, elapsed_histogram FROM %s)"
                                            .formatted(SERIES, judged(database, "sum_routes")),
                                    "service, route, method, name, parent_name, role",
                                    "elapsed_histogram"));
        }
        return true;
    }
}
