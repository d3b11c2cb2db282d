package dev.pollwatch.query;

import dev.pollwatch.table.Table;
import dev.pollwatch.text.Secrets;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table's columns as every command but {@code sql} reads them. Release 0.2 stored routes and
 * names as they were recorded, with whatever a URL in them held.
 */
final class ShownColumns {
    private static final List<String> NAMES =
            List.of("route", "name", "parent_name", "request_name", "step");
    private static final List<String> PROSE = List.of("subject", "message", "culprit");

    private ShownColumns() {}

    /** What to put after {@code SELECT}. */
    static String of(Table table) {
        String replaced =
                Stream.concat(NAMES.stream(), PROSE.stream())
                        .filter(table::has)
                        .map(
                                column ->
                                        scrubbed(PROSE.contains(column) ? prose(column) : column)
                                                + " AS "
                                                + column)
                        .collect(Collectors.joining(", "));
        return replaced.isEmpty() ? "*" : "* REPLACE (" + replaced + ")";
    }

    /** A bare query is known by how it begins, so it is not found amid other words. */
    private static String prose(String column) {
        return "coalesce(replace(%1$s, route, %2$s), %1$s)".formatted(column, scrubbed("route"));
    }

    private static String scrubbed(String text) {
        String scrubbed = text;
        for (Secrets.Rule rule : Secrets.RULES) {
            scrubbed =
                    "regexp_replace(%s, %s, '\\1%s', 'g')"
                            .formatted(scrubbed, Sql.literal(rule.pattern().pattern()), Secrets.MASK);
        }
        return "CASE WHEN %s THEN %s ELSE %s END"
                .formatted(
                        Secrets.RULES.stream()
                                .map(rule -> "contains(%s, '%s')".formatted(text, rule.sign()))
                                .collect(Collectors.joining(" OR ")),
                        scrubbed,
                        text);
    }
}
