package dev.pollwatch.query;

import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Role;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table's columns as every command but {@code sql} reads them. Release 0.2 stored routes and names as they were
 * recorded, with whatever a URL in them held, and no roles.
 */
final class ShownColumns {
    private static final String ROLE = "coalesce(role, if(parent_name IS NULL, '%s', '%s')) AS role"
            .formatted(Role.ofFormat2(false), Role.ofFormat2(true));

    private ShownColumns() {}

    /** What to put after {@code SELECT}. */
    static String of(Table table) {
        Stream<String> role = table.has("role") ? Stream.of(ROLE) : Stream.of();
        String replaced = Stream.concat(
                        table.quotingColumns().stream().map(column -> scrubbed(column) + " AS " + column), role)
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
