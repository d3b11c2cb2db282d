package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.ScopeFilter;
import dev.pollwatch.query.Sql;
import dev.pollwatch.query.profile.HeapInUse;
import dev.pollwatch.store.table.Table;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The flame graphs of a scope or an incident.
 *
 * @param onCpu CPU samples
 * @param blocked the time of polls that were found off the CPU, under their commonest stack
 * @param switches context switches inside polls; one outside is nearly always an idle thread
 * @param heap bytes allocated in the scope and not freed
 */
public record FlameGraphs(FlameGraph onCpu, FlameGraph blocked, FlameGraph switches, FlameGraph heap) {
    public static FlameGraphs read(Database database) {
        database.attach(Table.STACK_WINDOWS, Table.FINDINGS, Table.STACKS);
        HeapInUse.attach(database);
        return read(database, table -> "true", "true", HeapInUse.read(database, "true", "true"));
    }

    /** Of an incident's hosts, time and route, and of its spawn location. */
    static FlameGraphs read(Database database, Incident incident) {
        Scope scope = new Scope(
                        List.of(incident.service()), incident.hosts(), incident.sinceNs(), incident.untilNs() + 1)
                .withRoutes(Stream.ofNullable(incident.route()).toList());
        return read(
                database,
                table -> condition(table, scope),
                incident.spawnLoc() == null ? "true" : "spawn_loc = " + Sql.literal(incident.spawnLoc()),
                HeapInUse.read(
                        database,
                        condition(Table.HEAP_WINDOWS, scope.withRoutes(List.of())),
                        condition(Table.HEAP_WINDOWS, scope)));
    }

    private static String condition(Table table, Scope scope) {
        return Sql.in("service", scope.services()) + " AND " + ScopeFilter.condition(table, scope);
    }

    private static FlameGraphs read(
            Database database, Function<Table, String> filter, String location, HeapInUse heap) {
        database.execute("""
                CREATE OR REPLACE TABLE sampled_stacks AS
                SELECT service, %s AS location, route, stack_id, source, in_poll, samples AS weight, 0 AS baseline
                FROM (
                  SELECT service, spawn_loc, route, stack_id, source, in_poll, on_worker, sum(samples) AS samples
                  FROM raw_stack_windows WHERE %s AND %s GROUP BY ALL)""".formatted(FlameGraph.LOCATION, filter.apply(Table.STACK_WINDOWS), location));
        // A stuck poll is reported again as a long one when it ends.
        String blocked = """
                SELECT service, coalesce(spawn_loc, '(unknown location)') AS location, route, stack_id,
                  max(lost_ns) AS lost_ns
                FROM (
                  SELECT service, host, spawn_loc, route, stack_id, kind, sum(worker_lost_ns) AS lost_ns FROM findings
                  WHERE (cause = 'off_cpu' OR kind = 'lock_contention') AND stack_id IS NOT NULL AND worker_lost_ns > 0
                    AND %s AND %s
                  GROUP BY ALL)
                GROUP BY service, host, spawn_loc, route, stack_id""".formatted(filter.apply(Table.FINDINGS), location);
        return new FlameGraphs(
                FlameGraph.read(database, "FROM sampled_stacks WHERE source = 'cpu'"),
                FlameGraph.read(
                        database,
                        "SELECT * EXCLUDE (lost_ns), sum(lost_ns) AS weight, 0 AS baseline FROM (%s) GROUP BY ALL"
                                .formatted(blocked)),
                FlameGraph.read(database, "FROM sampled_stacks WHERE source = 'sched' AND in_poll"),
                FlameGraph.read(
                        database,
                        "SELECT *, NULL::varchar AS location, bytes AS weight, 0 AS baseline FROM (%s)"
                                .formatted(heap.sql())));
    }
}
