package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.rule.NearMiss;
import dev.pollwatch.diagnose.verdict.Assessment;
import dev.pollwatch.diagnose.verdict.Assessor;
import dev.pollwatch.diagnose.verdict.Coverage;
import dev.pollwatch.diagnose.verdict.Sums;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.ScopeCheck;
import dev.pollwatch.query.Sql;
import dev.pollwatch.store.table.FindingRow;
import dev.pollwatch.store.table.Table;

/** Gives an {@link Assessor} the sums of an output. SQL adds them up, and judges nothing. */
final class StoredSums {
    private static final int KEPT_FINDINGS = 100_000;

    /** The segments, and for each that was missing or damaged whether a later run made up for it. */
    private static final String SEGMENTS = """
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

    /** One row stands for all the whole segments of a process that has the same settings. */
    private static final String SEGMENT_SUMS =
            """
            SELECT service, host, boot_id, if(mended, 'ok', status) AS status, problem,
              CASE WHEN problem IS NOT NULL THEN key END AS key, attributes_left_out,
              map_from_entries(list_filter(map_entries(metadata), lambda entry: %s)) AS metadata,
              sum(events) AS events, sum(cpu_samples) AS cpu_samples, cpu_samples IS NULL AS is_older, min(start_ns) AS start_ns, max(end_ns) AS end_ns, %s AS rotation_ns, count(*) FILTER (NOT mended) AS "rows"
            FROM (%s) GROUP BY ALL""".formatted(Sql.in("entry.key", Coverage.METADATA_KEYS), HostStatus.ROTATION_NS, SEGMENTS);

    private static final String FINDING_SUMS = """
            SELECT * REPLACE (sum(occurrences) OVER alike AS occurrences, sum(worker_lost_ns) OVER alike AS worker_lost_ns,
              sum(others_waited_ns) OVER alike AS others_waited_ns, sum(runtime_stalled_ns) OVER alike AS runtime_stalled_ns,
              min(start_ns) OVER alike AS start_ns, max(end_ns) OVER alike AS end_ns, max(longest_stall_ns) OVER alike AS longest_stall_ns,
                sum(added_ns) OVER alike AS added_ns)
            FROM findings ANTI JOIN (
              SELECT service, host, boot_id, 'incomplete_data' AS kind, status AS cause FROM (%s) GROUP BY ALL HAVING bool_and(mended)
            ) USING (service, host, boot_id, kind, cause)
            WINDOW alike AS (PARTITION BY service, host, kind, severity, subject, route, cause, spawn_loc, runtime, worker_id, onset_ns, ending, by_kind IS NULL)
            QUALIFY row_number() OVER (alike ORDER BY worst DESC, example_start_ns, finding_id) = 1""".formatted(SEGMENTS);

    /** Those in a process's last window in the scope, and those that an earlier run ended with. */
    private static final String OPEN_AT_THE_END = """
            WITH ends AS (
              SELECT service, host, boot_id, max(window_start_ns) AS last_ns FROM (
                SELECT service, host, boot_id, window_start_ns FROM raw_worker_windows
                UNION ALL SELECT service, host, boot_id, window_start_ns FROM raw_process_windows
                UNION ALL SELECT service, host, boot_id, window_start_ns FROM raw_span_windows
                UNION ALL SELECT service, host, boot_id, window_start_ns FROM raw_open_requests)
              GROUP BY ALL
            ), counted AS (
              SELECT service, route, method, step, min(oldest_start_ns) AS oldest_start_ns,
                greatest(sum(unfinished), if(window_start_ns = last_ns, max(requests), 0)) AS open
              FROM raw_open_requests JOIN ends USING (service, host, boot_id)
              GROUP BY service, host, boot_id, window_start_ns, last_ns, route, method, step)
            SELECT service, route, method, step, sum(open) AS unfinished, min(oldest_start_ns) AS oldest_start_ns
            FROM counted WHERE open > 0 GROUP BY ALL ORDER BY unfinished DESC""";

    private StoredSums() {}

    static Assessment assess(Database database, boolean withNearMisses) {
        database.attach(
                Table.SEGMENTS,
                Table.SPAWN_WINDOWS,
                Table.WORKER_WINDOWS,
                Table.STACK_WINDOWS,
                Table.SPAN_WINDOWS,
                Table.OPEN_REQUESTS,
                Table.PROCESS_WINDOWS,
                Table.WAIT_WINDOWS,
                Table.FINDINGS);
        Assessor assessor = new Assessor(KEPT_FINDINGS);
        database.forEach(Sums.Segments.class, assessor::add, SEGMENT_SUMS);
        database.forEach(
                Sums.Anomalies.class,
                assessor::add,
                "SELECT map([entry.key], [sum(entry.value)]) AS anomalies FROM (SELECT unnest(map_entries(anomalies)) AS entry FROM segments) GROUP BY entry.key");
        database.forEach(
                Sums.Polls.class,
                assessor::add,
                "SELECT service, spawn_loc, sum(COLUMNS('polls$|^spawns|^terminations')) FROM raw_spawn_windows GROUP BY ALL");
        database.forEach(
                Sums.Workers.class,
                assessor::add,
                "SELECT sum(COLUMNS('unparks|kernel_wait_readings')) FROM raw_worker_windows GROUP BY service");
        database.forEach(
                Sums.Samples.class,
                assessor::add,
                "SELECT service, host, boot_id, source, sum(samples) AS samples FROM raw_stack_windows GROUP BY ALL");
        database.forEach(Sums.Awaits.class, assessor::add, """
                SELECT service, spawn_loc, route, step, awaits, "function", sum(dumps) AS dumps
                FROM raw_wait_windows GROUP BY ALL ORDER BY dumps DESC""");
        database.forEach(Sums.Open.class, assessor::add, OPEN_AT_THE_END);
        StoredSpans.addTo(assessor, database, WindowSample.Budget.DEFAULT);
        database.forEach(FindingRow.class, row -> assessor.add(row.finding()), FINDING_SUMS);
        RouteReplay.find(database, assessor::add);
        if (withNearMisses) {
            database.attach(Table.NEAR_MISSES);
            database.forEach(
                    NearMiss.class,
                    assessor::add,
                    "FROM near_misses QUALIFY rank() OVER (PARTITION BY service, rule ORDER BY closeness DESC, start_ns) = 1");
        }
        return assessor.assess(database.scope(), ScopeCheck.unmatched(database), database.lacksRows());
    }
}
