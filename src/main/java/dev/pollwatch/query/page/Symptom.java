package dev.pollwatch.query.page;

import dev.pollwatch.diagnose.requests.RequestsHung;
import dev.pollwatch.diagnose.requests.RouteFailing;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.Sql;
import dev.pollwatch.query.report.StuckPolls;
import dev.pollwatch.query.report.TimeAxis;
import dev.pollwatch.store.table.Table;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The figure that an incident is about, over time.
 *
 * @param unit {@code ns}, {@code bytes}, {@code share} or {@code count}
 */
record Symptom(String title, String unit, TimeAxis axis, List<Line> lines) {
    /** It has a value, or null, for each slot. */
    record Line(String name, List<@Nullable Number> values) {}

    private record Value(int slot, @Nullable Double value) {}

    /** A table's windows, and an aggregate over those of a slot. */
    private record Figure(String title, String unit, Table table, String sql) {}

    private static final String SO_FAR = "sum(sum(%s)) OVER (ORDER BY slot)";
    private static final Figure LONGEST_POLL =
            new Figure("Longest poll", "ns", Table.SPAWN_WINDOWS, "max(max_duration_ns)");
    private static final Figure BUSY = new Figure(
            "Busy share of worker time", "share", Table.WORKER_WINDOWS, "sum(busy_ns) / nullif(sum(observed_ns), 0)");

    /** Takes a database over the incident's own time and place. */
    static Symptom read(Database database, Incident incident) {
        if (incident.isAboutRequests() && incident.route() != null) {
            return ofRoute(RouteTimeline.read(database, incident.route(), incident.method()), incident.kind());
        }
        Figure figure = figureOf(incident);
        TimeAxis axis = TimeAxis.read(database);
        database.attach(figure.table);
        String place = figure.table == Table.SPAWN_WINDOWS && incident.spawnLoc() != null
                ? "spawn_loc = " + Sql.literal(incident.spawnLoc())
                : "true";
        String rows = "(SELECT *, %s AS slot FROM raw_%s WHERE %s)"
                .formatted(axis.slotOf("window_start_ns"), figure.table.tableName(), place);
        if (figure.equals(LONGEST_POLL)) {
            StuckPolls.create(database);
            rows =
                    "(FROM %s UNION ALL BY NAME SELECT unnest(%s) AS slot, stuck_ns AS max_duration_ns FROM stuck_polls WHERE %s)"
                            .formatted(rows, axis.slotsOf("start_ns", "end_ns"), place);
        }
        List<Value> values = database.list(
                Value.class, "SELECT slot, %s AS value FROM %s GROUP BY slot".formatted(figure.sql, rows));
        return new Symptom(
                figure.title, figure.unit, axis, List.of(line(figure.title, axis, values, Value::slot, Value::value)));
    }

    private static Figure figureOf(Incident incident) {
        return switch (incident.kind().name()) {
            case "memory_growth" ->
                "heap".equals(incident.cause())
                        ? new Figure(
                                "Live heap, gained in this time",
                                "bytes",
                                Table.HEAP_WINDOWS,
                                SO_FAR.formatted("allocated_bytes - coalesce(freed_bytes, 0)"))
                        : new Figure("Peak resident memory", "bytes", Table.PROCESS_WINDOWS, "max(max_rss_bytes)");
            case "task_leak" -> new Figure("Tasks alive", "count", Table.RUNTIME_WINDOWS, "max(alive_tasks)");
            case "queue_depth" ->
                new Figure("Deepest global queue", "count", Table.RUNTIME_WINDOWS, "max(max_global_queue)");
            case "accept_queue_full" ->
                new Figure(
                        "Connections waiting to be accepted", "count", Table.PROCESS_WINDOWS, "max(max_accept_queue)");
            case "process_paused" -> new Figure("Time paused", "ns", Table.PROCESS_WINDOWS, "sum(paused_ns)");
            case "kernel_wait", "cpu_contention" ->
                new Figure("Longest wait for a CPU", "ns", Table.WORKER_WINDOWS, "max(max_kernel_wait_ns)");
            case "scheduling_delay", "idle_with_work" ->
                new Figure("Longest scheduling delay", "ns", Table.SPAWN_WINDOWS, "max(max_delay_ns)");
            case "backpressure" ->
                new Figure(
                        "Polls a second",
                        "count",
                        Table.SPAWN_WINDOWS,
                        "1e9 * sum(polls) / (count(DISTINCT window_start_ns) * max(window_ns))");
            case "long_poll", "stuck_worker", "lock_contention", "tasks_never_ran" -> LONGEST_POLL;
            default -> BUSY;
        };
    }

    private static Symptom ofRoute(RouteTimeline route, Kind kind) {
        BiFunction<String, Function<RouteTimeline.Point, @Nullable Number>, Line> line =
                (name, value) -> line(name, route.axis(), route.points(), RouteTimeline.Point::slot, value);
        if (kind.equals(RouteFailing.KIND)) {
            return new Symptom(
                    "Failed requests",
                    "share",
                    route.axis(),
                    List.of(line.apply("failed", RouteTimeline.Point::failedShare)));
        } else if (kind.equals(RequestsHung.KIND)) {
            return new Symptom(
                    "Requests in flight",
                    "count",
                    route.axis(),
                    List.of(line.apply("in flight", RouteTimeline.Point::open)));
        }
        return new Symptom(
                "Latency",
                "ns",
                route.axis(),
                List.of(line.apply("p99", RouteTimeline.Point::p99Ns), line.apply("p50", RouteTimeline.Point::p50Ns)));
    }

    private static <T> Line line(
            String name, TimeAxis axis, List<T> points, ToIntFunction<T> slot, Function<T, @Nullable Number> value) {
        @Nullable Number[] values = new Number[axis.slots()];
        points.stream()
                .filter(point -> slot.applyAsInt(point) >= 0 && slot.applyAsInt(point) < values.length)
                .forEach(point -> values[slot.applyAsInt(point)] = value.apply(point));
        return new Line(name, Arrays.asList(values));
    }
}
