package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A route's mean request in each slot of time that has one, split into its parts. */
record RouteTimeline(String service, String route, List<Point> points) {
    private static final int MAX_ROUTES = 100;

    record Point(
            int slot,
            long requests,
            long runningNs,
            long delayNs,
            long waitingNs,
            long unknownNs,
            long maxNs) {}

    private record Found(
            String service,
            String route,
            int slot,
            long requests,
            long runningNs,
            long delayNs,
            long waitingNs,
            long unknownNs,
            long maxNs) {}

    /** Those of the busiest routes. Needs the working table {@code span_sums}. */
    static List<RouteTimeline> read(Database database, TimeAxis axis) {
        Map<List<String>, RouteTimeline> routes = new LinkedHashMap<>();
        database.forEach(
                Found.class,
                one ->
                        routes.computeIfAbsent(
                                        List.of(one.service(), one.route()),
                                        unseen ->
                                                new RouteTimeline(
                                                        one.service(),
                                                        one.route(),
                                                        new ArrayList<>()))
                                .points()
                                .add(
                                        new Point(
                                                one.slot(),
                                                one.requests(),
                                                one.runningNs(),
                                                one.delayNs(),
                                                one.waitingNs(),
                                                one.unknownNs(),
                                                one.maxNs())),
                """
                WITH requests AS (FROM span_sums WHERE parent_name IS NULL AND spans > 0)
                SELECT service, route, %s AS slot, sum(spans) AS requests,
                  sum(running_ns) // sum(spans) AS running_ns, sum(delay_ns) // sum(spans) AS delay_ns,
                  sum(waiting_ns) // sum(spans) AS waiting_ns, sum(unknown_ns) // sum(spans) AS unknown_ns,
                  max(max_elapsed_ns) AS max_ns
                FROM requests SEMI JOIN (SELECT service, route FROM requests GROUP BY ALL ORDER BY sum(spans) DESC LIMIT ?)
                  USING (service, route)
                GROUP BY ALL ORDER BY service, route, slot"""
                        .formatted(axis.slotOf("window_start_ns")),
                MAX_ROUTES);
        return List.copyOf(routes.values());
    }
}
