package dev.pollwatch.query.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.pollwatch.diagnose.rule.NearMiss;
import dev.pollwatch.diagnose.verdict.Assessment;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.NotableDetail;
import dev.pollwatch.query.ScopeCheck;
import dev.pollwatch.store.output.LeftOut;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the summary in a terminal shows.
 *
 * @param notes how the data was cut down, and the scope's names that match nothing
 */
public record Report(
        Assessment assessment,
        RequestDetails requests,
        Extent extent,
        Totals totals,
        List<String> notes,
        Outliers outliers,
        SpawnLocations locations) {
    /** What {@code report --json} prints. */
    public record Summary(
            @JsonUnwrapped Assessment assessment,
            @JsonUnwrapped RequestDetails requests,
            List<LeftOut> leftOut,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            List<NearMiss> nearMisses) {}

    /** Reads only that. */
    public static Summary summary(Database database, boolean explain) {
        Assessment assessment = assess(database, explain);
        RequestDetails requests = RequestDetails.read(database, assessment, TimeAxis.read(database));
        return new Summary(assessment, requests, database.leftOut(), explain ? assessment.nearMisses() : null);
    }

    public static Assessment assess(Database database, boolean explain) {
        return StoredSums.assess(
                database,
                Long.MIN_VALUE,
                explain ? EnumSet.allOf(StoredSums.Extra.class) : EnumSet.of(StoredSums.Extra.QUANTILES));
    }

    public static Report read(Database database, boolean explain) {
        Assessment assessment = assess(database, explain);
        TimeAxis axis = TimeAxis.read(database);
        RequestDetails requests = RequestDetails.read(database, assessment, axis);
        HostRows.create(database, axis);
        SpawnLocations locations = SpawnLocations.read(database);
        return new Report(
                assessment,
                requests,
                Extent.read(database),
                Totals.read(database, SpawnLocations.HISTOGRAMS),
                notes(database, requests),
                Outliers.read(database),
                locations);
    }

    private static List<String> notes(Database database, RequestDetails requests) {
        List<String> notes = new ArrayList<>(ScopeCheck.warnings(database));
        if (!database.scope().routes().isEmpty()) {
            notes.add(
                    "Incidents of other routes are left out. The figures of polls, workers and processes cover all routes.");
        }
        NotableDetail.note(database).ifPresent(notes::add);
        SlowRequest.note(requests.slowestRequests()).ifPresent(notes::add);
        return notes;
    }
}
