package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.verdict.Assessment;
import dev.pollwatch.query.Database;
import java.util.List;

/** The parts of a {@link Report} that a route's page shows, which cost far less than all of it. */
public record RoutePage(
        Assessment assessment, TimeAxis axis, RequestDetails requests, List<RouteTimeline> routeTimelines) {
    public static RoutePage read(Database database) {
        Assessment assessment = Report.assess(database);
        TimeAxis axis = TimeAxis.read(database);
        return new RoutePage(
                assessment, axis, RequestDetails.read(database, assessment, axis), RouteTimeline.read(database, axis));
    }
}
