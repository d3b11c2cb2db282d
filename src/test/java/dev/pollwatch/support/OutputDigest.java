package dev.pollwatch.support;

import dev.pollwatch.query.Database;
import dev.pollwatch.segment.Scope;
import dev.pollwatch.table.OutputFolder;
import dev.pollwatch.table.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads an output the way {@code sql} does, to compare it with another. */
public final class OutputDigest {
    private static final Path CACHE = Path.of("target", "digest-cache");

    /** One value of a query. */
    public record Answer(String value) {}

    private OutputDigest() {}

    /** Each table's number of rows and a hash of them all, with window rows summed per key. */
    public static Map<String, String> of(Object out) throws IOException {
        Map<String, String> digests = new TreeMap<>();
        try (Database database = open(out)) {
            for (Table table : Table.values()) {
                // Where a file lay is no part of what was read from it.
                String rows =
                        "SELECT COLUMNS(name -> name NOT IN ('key', 'segment_key')) FROM "
                                + table.tableName();
                digests.put(
                        table.tableName(),
                        database.one(
                                        Answer.class,
                                        "SELECT count(*) || ' rows, ' || coalesce(sum(hash(r::VARCHAR)), 0) AS value FROM ("
                                                + rows
                                                + ") r")
                                .value());
            }
        }
        return digests;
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
