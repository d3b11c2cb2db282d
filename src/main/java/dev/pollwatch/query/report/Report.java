package dev.pollwatch.query.report;

import dev.pollwatch.assess.Assessment;
import dev.pollwatch.assess.Incident;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.NotableDetail;
import dev.pollwatch.segment.Scope;
import dev.pollwatch.table.Table;
import dev.pollwatch.text.Human;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the summary and the page show.
 *
 * @param details those of the first incidents, in their order
 * @param notes how the data was cut down or estimated, and what the scope names in vain
 */
public record Report(
        String source,
        Assessment assessment,
        List<IncidentDetails> details,
        Totals totals,
        List<String> notes,
        TimeAxis axis,
        Timeline timeline,
        HeatMap heatMap,
        Outliers outliers,
        SpawnLocations locations,
        FlameGraph onCpu,
        FlameGraph offCpu) {

    private static final int DETAILED_INCIDENTS = 50;

    /** Only the assessment, which costs far less than the whole report. */
    public static Assessment assess(Database database) {
        database.attach(
                Table.SEGMENTS,
                Table.SPAWN_WINDOWS,
                Table.WORKER_WINDOWS,
                Table.STACK_WINDOWS,
                Table.FINDINGS);
        return StoredRows.assess(database);
    }

    public static Report read(Database database, @Nullable ViewerLinks viewer) {
        return read(database, viewer, WindowSample.Budget.DEFAULT);
    }

    static Report read(
            Database database, @Nullable ViewerLinks viewer, WindowSample.Budget budget) {
        Assessment assessment = assess(database);
        database.attach(Table.STACKS);
        TimeAxis axis = TimeAxis.read(database);
        HostSlots.create(database, axis);
        WindowSample sample = WindowSample.create(database, axis, budget);
        Quantiles.create(database);
        List<Incident> detailed =
                assessment.incidents().stream().limit(DETAILED_INCIDENTS).toList();
        return new Report(
                source(database),
                assessment,
                IncidentDetails.read(database, detailed, axis, viewer),
                Totals.read(database),
                notes(database, sample),
                axis,
                Timeline.read(database),
                HeatMap.read(database, axis),
                Outliers.read(database),
                SpawnLocations.read(database),
                FlameGraph.onCpu(database),
                FlameGraph.offCpu(database));
    }

    private static List<String> notes(Database database, WindowSample sample) {
        List<String> notes = new ArrayList<>(scopeWarnings(database));
        NotableDetail.note(database).ifPresent(notes::add);
        if (!sample.isWhole()) {
            notes.add(
                    "p50 and p99 are estimated from a sample of "
                            + Human.percent((double) sample.rowsRead(), (double) sample.rows())
                            + " of the windows; all other figures are exact. Narrow the scope to use every window.");
        }
        return notes;
    }

    /** Names the services and hosts of the scope that have no segment, as after a typo. */
    public static List<String> scopeWarnings(Database database) {
        record Absent(String flag, String name) {}
        String sql =
                """
                SELECT '--service' AS flag, unnest(?) AS name EXCEPT SELECT '--service', service FROM segments
                UNION ALL (SELECT '--host', unnest(?) EXCEPT SELECT '--host', host FROM segments) ORDER BY ALL""";
        Scope scope = database.scope();
        return database
                .list(Absent.class, sql, List.copyOf(scope.services()), List.copyOf(scope.hosts()))
                .stream()
                .map(
                        absent ->
                                absent.flag()
                                        + " "
                                        + absent.name()
                                        + " matches no segment in this scope.")
                .toList();
    }

    private static String source(Database database) {
        Scope scope = database.scope();
        StringJoiner text = new StringJoiner(" ").add(database.output().toString());
        scope.services().forEach(service -> text.add("--service " + service));
        scope.hosts().forEach(host -> text.add("--host " + host));
        if (scope.hasFrom()) {
            text.add("--from " + Human.time(scope.fromNs()));
        }
        if (scope.hasTo()) {
            text.add("--to " + Human.time(scope.toNs()));
        }
        return text.toString();
    }
}
