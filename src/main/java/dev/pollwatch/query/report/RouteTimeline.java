package dev.pollwatch.query.report;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.pollwatch.query.Database;
import dev.pollwatch.summary.RouteId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A route's mean request in each slot of time that has one, split into its parts. */
record RouteTimeline(String service, String route, @Nullable String method, List<Point> points) {
    private static final int MAX_ROUTES = 100;

    /** Its rate is over the part of the slot that the data covers, which is less at either end. */
    record Point(
            @JsonIgnore String service,
            @JsonIgnore String route,
            @JsonIgnore @Nullable String method,
            int slot,
            double requestsPerSecond,
            long runningNs,
            long delayNs,
            long waitingNs,
            long unknownNs,
            long maxNs) {}

    /** Those of the busiest routes. Needs the working table {@code span_sums}. */
    static List<RouteTimeline> read(Database database, TimeAxis axis) {
        String sql = """
                WITH requests AS (FROM span_sums WHERE role = 'request' AND spans > 0),
                covered AS (
                  SELECT service, greatest(first_window_ns, first_event_ns) AS from_ns,
                    least(last_window_ns, last_event_ns + 1) AS to_ns
                  FROM (SELECT service, min(window_start_ns) AS first_window_ns,
                          max(window_start_ns + window_ns) AS last_window_ns FROM requests GROUP BY ALL)
                  LEFT JOIN (SELECT service, min(start_ns) AS first_event_ns, max(end_ns) AS last_event_ns
                             FROM segments GROUP BY ALL) USING (service)
                ), slots AS (
                  SELECT service, route, method, %1$s AS slot, sum(spans) AS requests,
                    sum(running_ns) // sum(spans) AS running_ns, sum(delay_ns) // sum(spans) AS delay_ns,
                    sum(waiting_ns) // sum(spans) AS waiting_ns, sum(unknown_ns) // sum(spans) AS unknown_ns,
                    max(max_elapsed_ns) AS max_ns
                  FROM requests
                  SEMI JOIN (SELECT service, route FROM requests GROUP BY ALL ORDER BY sum(spans) DESC LIMIT ?)
                  USING (service, route)
                  GROUP BY ALL)
                SELECT *, least(to_ns, %2$s + (slot + 1) * %3$s) - greatest(from_ns, %2$s + slot * %3$s) AS covered_ns,
                  round(1e9 * requests / CASE WHEN covered_ns > 0 THEN covered_ns ELSE %3$s END, 6) AS requests_per_second
                FROM slots JOIN covered USING (service) ORDER BY service, route, method, slot""".formatted(axis.slotOf("window_start_ns"), axis.startNs(), axis.stepNs());
        Map<List<String>, RouteTimeline> routes = new LinkedHashMap<>();
        for (Point point : database.list(Point.class, sql, MAX_ROUTES)) {
            routes.computeIfAbsent(
                            List.of(point.service(), RouteId.title(point.method(), point.route())),
                            unseen -> new RouteTimeline(
                                    point.service(), point.route(), point.method(), new ArrayList<>()))
                    .points()
                    .add(point);
        }
        return List.copyOf(routes.values());
    }
}
