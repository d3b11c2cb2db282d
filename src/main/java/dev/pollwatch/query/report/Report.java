package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import dev.pollwatch.segment.Scope;
import dev.pollwatch.table.Table;
import dev.pollwatch.text.Human;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Everything that the summary and the page show. */
public record Report(
        String source,
        Verdict verdict,
        Totals totals,
        Completeness completeness,
        Incidents incidents,
        TimeAxis axis,
        Timeline timeline,
        HeatMap heatMap,
        Outliers outliers,
        SpawnLocations locations,
        FlameGraph onCpu,
        FlameGraph offCpu) {

    public static Report read(Database database, @Nullable ViewerLinks viewer) {
        return read(database, viewer, WindowSample.Budget.DEFAULT);
    }

    static Report read(
            Database database, @Nullable ViewerLinks viewer, WindowSample.Budget budget) {
        database.attach(
                Table.SEGMENTS,
                Table.SPAWN_WINDOWS,
                Table.WORKER_WINDOWS,
                Table.STACK_WINDOWS,
                Table.STACKS,
                Table.FINDINGS);
        TimeAxis axis = TimeAxis.read(database);
        HostSlots.create(database, axis);
        WindowSample sample = WindowSample.create(database, axis, budget);
        Quantiles.create(database);
        Totals totals = Totals.read(database);
        Incidents incidents = Incidents.read(database, axis, viewer);
        Completeness completeness = Completeness.read(database, totals, sample);
        return new Report(
                source(database),
                Verdict.of(totals, incidents, completeness),
                totals,
                completeness,
                incidents,
                axis,
                Timeline.read(database),
                HeatMap.read(database, axis),
                Outliers.read(database),
                SpawnLocations.read(database),
                FlameGraph.onCpu(database),
                FlameGraph.offCpu(database));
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
