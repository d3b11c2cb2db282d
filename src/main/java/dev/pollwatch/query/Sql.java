package dev.pollwatch.query;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.List;

/** Pieces of SQL text, for the places where a statement cannot take parameters. */
public final class Sql {
    private Sql() {}

    public static String literal(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    /** A condition that an expression is one of some texts. */
    public static String in(String expression, Collection<String> texts) {
        return texts.stream().map(Sql::literal).collect(joining(", ", expression + " IN (", ")"));
    }

    /** A condition that all of these hold. */
    public static String all(List<String> conditions) {
        return conditions.isEmpty() ? "true" : String.join(" AND ", conditions);
    }

    /** A path in which DuckDB finds no wildcard. */
    static String escapeGlob(String path) {
        return path.replaceAll("[*?\\[]", "[$0]");
    }
}
