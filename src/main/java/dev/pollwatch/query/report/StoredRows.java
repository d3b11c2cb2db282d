package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.verdict.Assessment;
import dev.pollwatch.diagnose.verdict.Assessor;
import dev.pollwatch.diagnose.verdict.Coverage;
import dev.pollwatch.diagnose.verdict.Findings;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.ScopeCheck;
import dev.pollwatch.query.Sql;
import dev.pollwatch.store.table.Column;
import dev.pollwatch.store.table.ColumnType;
import dev.pollwatch.store.table.Partition;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Gives an {@link Assessor} the rows of an output. SQL adds them up first, and judges nothing. */
final class StoredRows {
    /** The columns of {@code findings} that a row's subject and rank depend on. */
    static final String FINDING_KEY =
            "service, host, kind, severity, subject, route, cause, spawn_loc, runtime, worker_id";

    private static final int KEPT_FINDINGS = 100_000;

    /**
     * The segments, and for each that was missing or damaged whether a later run made up for it.
     */
    private static final String SEGMENTS =
            """
            SELECT *, false AS mended FROM segments WHERE status IN ('ok', 'late', 'duplicate')
            UNION ALL
            SELECT *, EXISTS (
              FROM segments whole
              WHERE (whole.service, whole.host, whole.boot_id) = (gap.service, gap.host, gap.boot_id)
                AND whole.segment_index IS NOT DISTINCT FROM gap.segment_index
                AND (whole.status IN ('ok', 'late') OR (whole.status = 'duplicate' AND whole.earlier_events > 0))
                AND coalesce(whole.earlier_events, 0) >= coalesce(gap.earlier_events, 0) + coalesce(gap.events, 0)
                AND (whole.key = gap.key OR whole.status = 'late' OR (gap.segment_index IS NOT NULL AND whole.earlier_events > 0)))
            FROM segments gap WHERE status NOT IN ('ok', 'late', 'duplicate')""";

    private record Columns(Map<String, Object> columns) {}

    private record Anomaly(String name, long total) {}

    private StoredRows() {}

    static Assessment assess(Database database) {
        Assessor assessor = new Assessor(KEPT_FINDINGS);
        segments(database, assessor.coverage());
        forEach(
                database,
                Table.SPAWN_WINDOWS,
                "SELECT service, spawn_loc, sum(terminations) AS terminations, "
                        + sums(Coverage.SPAWN_SUMS, "")
                        + " FROM raw_spawn_windows GROUP BY ALL",
                assessor::add);
        forEach(
                database,
                Table.WORKER_WINDOWS,
                "SELECT "
                        + sums(Coverage.WORKER_SUMS, "")
                        + ", window_ns, max(busy_ns) AS busy_ns FROM raw_worker_windows GROUP BY ALL",
                assessor::add);
        forEach(
                database,
                Table.STACK_WINDOWS,
                "SELECT service, host, boot_id, source, sum(samples) AS samples FROM raw_stack_windows GROUP BY ALL",
                assessor::add);
        forEach(
                database,
                Table.WAIT_WINDOWS,
                "SELECT DISTINCT service, route, step, awaits FROM raw_wait_windows",
                assessor::add);
        StoredSpans.addTo(assessor, database, WindowSample.Budget.DEFAULT);
        forEach(
                database,
                Table.FINDINGS,
                """
                SELECT * REPLACE (%s, min(start_ns) OVER alike AS start_ns, max(end_ns) OVER alike AS end_ns,
                  max(longest_stall_ns) OVER alike AS longest_stall_ns)
                FROM findings ANTI JOIN (
                  SELECT service, host, boot_id, 'incomplete_data' AS kind, status AS cause
                  FROM (%s) GROUP BY ALL HAVING bool_and(mended)
                ) USING (service, host, boot_id, kind, cause)
                WINDOW alike AS (PARTITION BY %s)
                QUALIFY row_number() OVER (alike ORDER BY worst DESC, example_start_ns, finding_id) = 1"""
                        .formatted(sums(Findings.SUMS, " OVER alike"), SEGMENTS, FINDING_KEY),
                assessor::add);
        return assessor.assess(
                database.scope(), ScopeCheck.unmatched(database), database.lacksRows());
    }

    /** One row stands for all the whole segments of a process that has the same settings. */
    private static void segments(Database database, Coverage coverage) {
        String sql =
                """
                SELECT service, host, boot_id, if(mended, 'ok', status) AS status, problem, CASE WHEN problem IS NOT NULL THEN key END AS key, attributes_left_out,
                  map_from_entries(list_filter(map_entries(metadata), lambda entry: %s)) AS metadata,
                  sum(events) AS events, min(start_ns) AS start_ns, max(end_ns) AS end_ns, count(*) FILTER (NOT mended) AS segments
                FROM (%s) GROUP BY ALL"""
                        .formatted(Sql.in("entry.key", Coverage.METADATA_KEYS), SEGMENTS);
        forEach(
                database,
                Table.SEGMENTS,
                sql,
                (row, columns) -> coverage.addSegments(row, number(columns.get("segments"))));
        database.forEach(
                Anomaly.class,
                anomaly -> coverage.addAnomaly(anomaly.name(), anomaly.total()),
                """
                SELECT entry.key AS name, sum(entry.value) AS total
                FROM (SELECT unnest(map_entries(anomalies)) AS entry FROM segments) GROUP BY name""");
    }

    static String sums(List<String> columns, String over) {
        return columns.stream()
                .map(column -> "sum(" + column + ")" + over + " AS " + column)
                .collect(Collectors.joining(", "));
    }

    static void forEach(Database database, Table table, String sql, Consumer<Row> action) {
        forEach(database, table, sql, (row, columns) -> action.accept(row));
    }

    /** Gives each result as a row of a table, and as all its columns, which may be more. */
    static void forEach(
            Database database,
            Table table,
            String sql,
            BiConsumer<Row, Map<String, Object>> action) {
        database.forEach(
                Columns.class,
                result -> {
                    Map<String, Object> columns = result.columns();
                    Row row =
                            new Row(
                                    table,
                                    new Partition((String) columns.getOrDefault("service", ""), 0));
                    for (Column column : table.columns()) {
                        Object value = columns.get(column.name());
                        // A sum has 128 bits.
                        row.set(
                                column.name(),
                                value != null && column.type() == ColumnType.INT64
                                        ? (Object) number(value)
                                        : value);
                    }
                    action.accept(row, columns);
                },
                "SELECT result AS columns FROM (" + sql + ") result");
    }

    private static long number(@Nullable Object value) {
        return ((Number) Objects.requireNonNull(value)).longValue();
    }
}
