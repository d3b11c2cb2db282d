package dev.pollwatch.query;

import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.store.table.Table;
import java.util.stream.Collectors;

/**
 * A table's columns as every command but {@code sql} reads them. Release 0.2 stored routes and names as they were
 * recorded, with whatever a URL in them held.
 */
final class ShownColumns {
    private ShownColumns() {}

    /** What to put after {@code SELECT}. */
    static String of(Table table) {
        String replaced = table.quotingColumns().stream()
                .map(column -> scrubbed(column) + " AS " + column)
                .collect(Collectors.joining(", "));
        return replaced.isEmpty() ? "*" : "* REPLACE (" + replaced + ")";
    }

    private static String scrubbed(String text) {
        String scrubbed = text;
        for (Secrets.Rule rule : Secrets.RULES) {
            scrubbed = "regexp_replace(%s, %s, '\\1%s', 'g')"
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
