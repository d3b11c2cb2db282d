package dev.pollwatch.query.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.diagnose.rule.NearMiss;
import dev.pollwatch.diagnose.verdict.Assessment;
import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.NotableDetail;
import dev.pollwatch.query.ScopeCheck;
import dev.pollwatch.store.output.LeftOut;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the summary shows, and the page's overview apart from its flame graphs.
 *
 * @param details those of the first incidents, in their order
 * @param notes how the data was cut down or estimated, and the scope's names that match nothing
 */
public record Report(
        String source,
        Assessment assessment,
        List<IncidentDetails> details,
        RequestDetails requests,
        List<RouteTimeline> routeTimelines,
        Totals totals,
        List<String> notes,
        TimeAxis axis,
        Timeline timeline,
        HeatMap heatMap,
        Outliers outliers,
        SpawnLocations locations) {

    private static final int DETAILED_INCIDENTS = 50;

    /** What {@code report --json} prints. */
    public record Summary(
            @JsonUnwrapped Assessment assessment,
            @JsonUnwrapped RequestDetails requests,
            List<LeftOut> leftOut,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            List<NearMiss> nearMisses) {}

    /** Reads only that. */
    public static Summary summary(Database database, boolean explain) {
        Assessment assessment = StoredSums.assess(database, explain);
        RequestDetails requests = RequestDetails.read(database, assessment, TimeAxis.read(database));
        return new Summary(assessment, requests, database.leftOut(), explain ? assessment.nearMisses() : null);
    }

    public Summary summary(List<LeftOut> leftOut, boolean explain) {
        return new Summary(assessment, requests, leftOut, explain ? assessment.nearMisses() : null);
    }

    /** Only the assessment, which costs far less than the whole report. */
    public static Assessment assess(Database database) {
        return StoredSums.assess(database, false);
    }

    public static Report read(Database database, @Nullable ViewerLinks viewer, boolean explain) {
        return read(database, StoredSums.assess(database, explain), viewer, WindowSample.Budget.DEFAULT);
    }

    /** The same, but one host of a large fleet has its quantiles estimated, as the fleet has. */
    public static Report readQuickly(Database database, @Nullable ViewerLinks viewer) {
        return read(database, assess(database), viewer, WindowSample.Budget.SITE);
    }

    static Report read(
            Database database, Assessment assessment, @Nullable ViewerLinks viewer, WindowSample.Budget budget) {
        TimeAxis axis = TimeAxis.read(database);
        RequestDetails requests = RequestDetails.read(database, assessment, axis);
        HostSlots.create(database, axis);
        WindowSample sample = WindowSample.create(database, axis, budget);
        Quantiles.create(database);
        List<Incident> detailed =
                assessment.incidents().stream().limit(DETAILED_INCIDENTS).toList();
        return new Report(
                source(database),
                assessment,
                IncidentDetails.read(database, detailed, axis, viewer),
                requests,
                RouteTimeline.read(database, axis),
                Totals.read(database),
                notes(database, sample, requests),
                axis,
                Timeline.read(database),
                HeatMap.read(database, axis),
                Outliers.read(database),
                SpawnLocations.read(database));
    }

    private static List<String> notes(Database database, WindowSample sample, RequestDetails requests) {
        List<String> notes = new ArrayList<>(ScopeCheck.warnings(database));
        if (!database.scope().routes().isEmpty()) {
            notes.add(
                    "Incidents of other routes are left out. The figures of polls, workers and processes cover all routes.");
        }
        NotableDetail.note(database).ifPresent(notes::add);
        SlowRequest.note(requests.slowestRequests()).ifPresent(notes::add);
        if (!sample.isWhole()) {
            notes.add("p50 and p99 are estimated from a sample of "
                    + Human.percent((double) sample.rowsRead(), (double) sample.rows())
                    + " of the windows; all other figures are exact. Narrow the time to use every window.");
        }
        return notes;
    }

    private static String source(Database database) {
        Scope scope = database.scope();
        StringJoiner text = new StringJoiner(" ").add(database.output().toString());
        scope.services().forEach(service -> text.add("--service " + service));
        scope.hosts().forEach(host -> text.add("--host " + host));
        scope.routes().forEach(route -> text.add("--route " + route));
        if (scope.hasFrom()) {
            text.add("--from " + Human.time(scope.fromNs()));
        }
        if (scope.hasTo()) {
            text.add("--to " + Human.time(scope.toNs()));
        }
        return text.toString();
    }
}
