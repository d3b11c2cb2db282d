package dev.pollwatch.support;

import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads an output the way {@code sql} does, to compare it with another. */
public final class OutputDigest {
    private static final Path CACHE = Path.of("target", "digest-cache");

    /** A poll that is still open is reported in instalments, which depend on when a flush comes. */
    private static final String FINDINGS_ADDED_UP = """
            SELECT finding_id, sum(occurrences) AS occurrences, max(worst) AS worst,
                   arg_max(severity || message, worst) AS verdict, sum(worker_lost_ns) AS lost,
                   sum(others_waited_ns) AS waited, sum(runtime_stalled_ns) AS stalled
            FROM findings GROUP BY finding_id""";

    /** Which segment a window closes in depends on when a flush comes. */
    private static final String NEAREST_MISSES =
            "SELECT service, host, boot_id, rule, max(closeness) FROM near_misses GROUP BY ALL";

    /** Where a file lay is no part of what was read from it. */
    private static final String SEGMENTS = "SELECT * EXCLUDE (key) FROM segments";

    /**
     * A watch writes the row of a process's last segment before it knows that it is the last, so that one row leaves
     * out the three anomalies that the recordings have in their last seconds.
     */
    public static final String WATCHED_SEGMENTS = """
            SELECT * EXCLUDE (key) REPLACE (
              CASE WHEN segment_index = max(segment_index) OVER (PARTITION BY service, host, boot_id)
                   THEN list_filter(map_entries(anomalies),
                                    entry -> entry.key NOT IN ('dropped_readiness', 'unfinished_polls', 'ends_without_start'))
                   ELSE map_entries(anomalies) END AS anomalies)
            FROM segments""";

    /** One value of a query. */
    public record Answer(String value) {}

    private OutputDigest() {}

    /** Each table's number of rows and a hash of them all, with window rows summed per key. */
    public static Map<String, String> of(Object out) throws IOException {
        return of(out, everyTable(SEGMENTS));
    }

    /** The same, to compare a watch with a backfill. */
    public static Map<String, String> whileWatching(Object out) throws IOException {
        return of(out, everyTable(WATCHED_SEGMENTS));
    }

    /** What release 0.2 stored too, to compare a run that it began with one of today's. */
    public static Map<String, String> sinceRelease2(Object out, boolean watched) throws IOException {
        Map<String, String> queries = everyTable(
                "SELECT * EXCLUDE (long_poll_ns, cpu_samples) FROM (" + (watched ? WATCHED_SEGMENTS : SEGMENTS) + ")");
        queries.remove("near_misses");
        queries.remove("open_requests");
        queries.remove("wait_edges");
        queries.put(
                "wait_windows",
                "SELECT boot_id, window_start_ns, stack_id, route, step, awaits, \"function\", sum(dumps) FROM wait_windows GROUP BY ALL");
        queries.put(
                "spans",
                "SELECT * EXCLUDE (role, method, status, failed, closed_ns, waited_ns, by_kind, by_spawn_loc, by_route, by_step, held_up_ns, held_up_from_ns, held_up_worker_id) FROM spans");
        queries.put("span_windows", "SELECT * EXCLUDE (role, method, failures, with_status) FROM span_windows");
        // It counted the polls of task dumps among the others.
        queries.put("polls", "SELECT * EXCLUDE (for_dump) FROM polls");
        queries.put("worker_windows", "SELECT * EXCLUDE (polls) FROM worker_windows");
        queries.put(
                "spawn_windows",
                "SELECT boot_id, window_start_ns, spawn_loc, polls + coalesce(dump_polls, 0), busy_ns, duration_sum_ns, spawns, terminations FROM spawn_windows");
        queries.put("stacks", "SELECT stack_id, frames FROM stacks");
        return of(out, queries);
    }

    /** The same for some named queries. */
    public static Map<String, String> of(Object out, Map<String, String> queries) throws IOException {
        Map<String, String> digests = new TreeMap<>();
        try (Database database = open(out)) {
            for (Map.Entry<String, String> query : queries.entrySet()) {
                String digest = "SELECT count(*) || ' rows, ' || coalesce(sum(hash(r::VARCHAR)), 0) AS value FROM ("
                        + query.getValue()
                        + ") r";
                digests.put(query.getKey(), database.one(Answer.class, digest).value());
            }
        }
        return digests;
    }

    private static Map<String, String> everyTable(String segments) {
        Map<String, String> queries = new TreeMap<>();
        for (Table table : Table.values()) {
            queries.put(table.tableName(), "FROM " + table.tableName());
        }
        queries.putAll(Map.of("findings", FINDINGS_ADDED_UP, "near_misses", NEAREST_MISSES, "segments", segments));
        return queries;
    }

    /** The first column of each row, as text. */
    public static List<String> query(Object out, String sql) throws IOException {
        try (Database database = open(out)) {
            return database.list(Answer.class, "SELECT v::VARCHAR AS value FROM (" + sql + ") t(v)").stream()
                    .map(Answer::value)
                    .toList();
        }
    }

    /** The rows in a table's finished files, or 0 where no run has begun. */
    public static long count(Object out, Table table) throws IOException {
        if (new OutputFolder(out.toString()).files(table).isEmpty()) {
            return 0;
        }
        try (Database database = Database.open(new OutputFolder(out.toString()), Scope.ALL, CACHE)) {
            database.attach(table);
            return Long.parseLong(
                    database.one(Answer.class, "SELECT count(*)::VARCHAR AS value FROM " + table.tableName())
                            .value());
        }
    }

    private static Database open(Object out) throws IOException {
        Database database = Database.open(new OutputFolder(out.toString()), Scope.ALL, CACHE);
        database.attach(Table.values());
        return database;
    }
}
