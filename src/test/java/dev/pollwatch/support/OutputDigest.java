package dev.pollwatch.support;

import dev.pollwatch.output.OutputFolder;
import dev.pollwatch.query.Database;
import dev.pollwatch.segment.Scope;
import dev.pollwatch.table.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads an output the way {@code sql} does, to compare it with another. */
public final class OutputDigest {
    private static final Path CACHE = Path.of("target", "digest-cache");

    /** A poll that is still open is reported in instalments, which depend on when a flush comes. */
    private static final String FINDINGS_ADDED_UP =
            """
            SELECT finding_id, sum(occurrences) AS occurrences, max(worst) AS worst,
                   arg_max(severity || message, worst) AS verdict, sum(worker_lost_ns) AS lost,
                   sum(others_waited_ns) AS waited, sum(runtime_stalled_ns) AS stalled
            FROM findings GROUP BY finding_id""";

    /** One value of a query. */
    public record Answer(String value) {}

    private OutputDigest() {}

    /** Each table's number of rows and a hash of them all, with window rows summed per key. */
    public static Map<String, String> of(Object out) throws IOException {
        return digest(out, "anomalies");
    }

    /**
     * The same, to compare a watch with a backfill. A watch writes the row of a process's last
     * segment before it knows that it is the last, so that one row leaves out the three anomalies
     * that the recordings have in their last seconds.
     */
    public static Map<String, String> whileWatching(Object out) throws IOException {
        return digest(
                out,
                """
                CASE WHEN segment_index = max(segment_index) OVER (PARTITION BY service, host, boot_id)
                THEN list_filter(map_entries(anomalies), entry ->
                    entry.key NOT IN ('dropped_readiness', 'unfinished_polls', 'ends_without_start'))
                ELSE map_entries(anomalies) END
                """);
    }

    private static Map<String, String> digest(Object out, String anomalies) throws IOException {
        Map<String, String> partials = new TreeMap<>();
        try (Database database = open(out)) {
            for (Table table : Table.values()) {
                String rows =
                        switch (table) {
                            case FINDINGS -> FINDINGS_ADDED_UP;
                            // Where a file lay is no part of what was read from it.
                            case SEGMENTS ->
                                    "SELECT * EXCLUDE (key) REPLACE ("
                                            + anomalies
                                            + " AS anomalies) FROM segments";
                            default -> "FROM " + table.tableName();
                        };
                String digest =
                        "SELECT count(*) || ' rows, ' || coalesce(sum(hash(r::VARCHAR)), 0) AS value FROM ("
                                + rows
                                + ") r";
                partials.put(table.tableName(), database.one(Answer.class, digest).value());
            }
        }
        return partials;
    }

    /** The first column of each row, as text. */
    public static List<String> query(Object out, String sql) throws IOException {
        try (Database database = open(out)) {
            return database
                    .list(Answer.class, "SELECT v::VARCHAR AS value FROM (" + sql + ") t(v)")
                    .stream()
                    .map(Answer::value)
                    .toList();
        }
    }

    /** The rows in a table's finished files, or 0 where no run has begun. */
    public static long count(Object out, Table table) throws IOException {
        if (new OutputFolder(out.toString()).files(table).isEmpty()) {
            return 0;
        }
        try (Database database =
                Database.open(new OutputFolder(out.toString()), Scope.ALL, CACHE)) {
            database.attach(table);
            return Long.parseLong(
                    database.one(
                                    Answer.class,
                                    "SELECT count(*)::VARCHAR AS value FROM " + table.tableName())
                            .value());
        }
    }

    private static Database open(Object out) throws IOException {
        Database database = Database.open(new OutputFolder(out.toString()), Scope.ALL, CACHE);
        database.attach(Table.values());
        return database;
    }
}
