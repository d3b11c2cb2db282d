package dev.pollwatch.query.page;

import dev.pollwatch.diagnose.requests.RequestsHung;
import dev.pollwatch.diagnose.requests.RouteFailing;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.Sql;
import dev.pollwatch.query.report.HostRows;
import dev.pollwatch.query.report.TimeAxis;
import dev.pollwatch.store.table.Rollup;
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
record SymptomChart(String title, String unit, TimeAxis axis, List<Line> lines) {
    /** It has a value, or null, for each slot. */
    record Line(String name, List<@Nullable Number> values) {}

    private record Value(int slot, @Nullable Double value) {}

    /** An aggregate over the rows of a slot, in a rollup or else in a table. */
    private record Figure(String title, String unit, Enum<?> source, String sql) {}

    private static final String SO_FAR = "sum(sum(%s)) OVER (ORDER BY slot)";
    private static final Figure LONGEST_POLL =
            new Figure("Longest poll", "ns", Rollup.HOST_POLLS, "max(max_duration_ns)");
    private static final Figure BUSY =
            new Figure("Busy share of worker time", "share", Rollup.HOST_WORKERS, HostRows.BUSY_SHARE);

    /** Takes a database over the incident's own time and place. */
    static SymptomChart read(Database database, Incident incident) {
        if (incident.isAboutRequests() && incident.route() != null) {
            return ofRoute(RouteTimeline.read(database, incident.route(), incident.method()), incident.kind());
        }
        Figure figure = figureOf(incident);
        TimeAxis axis = TimeAxis.read(database);
        String rows = rows(database, figure, axis, incident);
        List<Value> values = database.list(
                Value.class, "SELECT slot, %s AS value FROM %s GROUP BY slot".formatted(figure.sql, rows));
        return new SymptomChart(
                figure.title, figure.unit, axis, List.of(line(figure.title, axis, values, Value::slot, Value::value)));
    }

    private static String rows(Database database, Figure figure, TimeAxis axis, Incident incident) {
        if (figure.source instanceof Table table) {
            database.attach(table);
            return "(SELECT *, %s AS slot FROM raw_%s WHERE %s)"
                    .formatted(
                            axis.slotOf("window_start_ns"),
                            table.tableName(),
                            table == Table.SPAWN_WINDOWS && incident.spawnLoc() != null
                                    ? "spawn_loc = " + Sql.literal(incident.spawnLoc())
                                    : "true");
        } else if (figure.source == Rollup.HOST_USAGE) {
            database.attach(axis.stepNs(), Rollup.HOST_USAGE);
            return "(SELECT *, %s AS slot FROM sum_host_usage)".formatted(axis.slotOf("first_ns"));
        }
        HostRows.create(database, axis);
        return "host_rows";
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
                        : new Figure("Peak resident memory", "bytes", Rollup.HOST_USAGE, "max(max_rss_bytes)");
            case "task_leak" -> new Figure("Tasks alive", "count", Table.RUNTIME_WINDOWS, "max(alive_tasks)");
            case "queue_depth" ->
                new Figure("Deepest global queue", "count", Table.RUNTIME_WINDOWS, "max(max_global_queue)");
            case "accept_queue_full" ->
                new Figure("Connections waiting to be accepted", "count", Rollup.HOST_USAGE, "max(max_accept_queue)");
            case "process_paused" -> new Figure("Time paused", "ns", Rollup.HOST_USAGE, "sum(paused_ns)");
            case "kernel_wait", "cpu_contention" ->
                new Figure("Longest wait for a CPU", "ns", Rollup.HOST_WORKERS, "max(max_kernel_wait_ns)");
            case "scheduling_delay", "idle_with_work" ->
                new Figure("Longest scheduling delay", "ns", Rollup.HOST_POLLS, "max(max_delay_ns)");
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

    private static SymptomChart ofRoute(RouteTimeline route, Kind kind) {
        BiFunction<String, Function<RouteTimeline.Point, @Nullable Number>, Line> line =
                (name, value) -> line(name, route.axis(), route.points(), RouteTimeline.Point::slot, value);
        if (kind.equals(RouteFailing.KIND)) {
            return new SymptomChart(
                    "Failed requests",
                    "share",
                    route.axis(),
                    List.of(line.apply("failed", RouteTimeline.Point::failedShare)));
        } else if (kind.equals(RequestsHung.KIND)) {
            return new SymptomChart(
                    "Requests in flight",
                    "count",
                    route.axis(),
                    List.of(line.apply("in flight", RouteTimeline.Point::open)));
        }
        return new SymptomChart(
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
