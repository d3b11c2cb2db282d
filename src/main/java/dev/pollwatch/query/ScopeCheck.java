package dev.pollwatch.query;

import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.store.table.Rollup;
import java.util.ArrayList;
import java.util.List;

/** Finds the services, hosts and routes of a scope that have no data, as after a typo. */
public final class ScopeCheck {
    private ScopeCheck() {}

    /** Each as it was asked for, such as {@code --host web4}. */
    public static List<String> unmatched(Database database) {
        Scope scope = database.scope();
        List<String> absent = new ArrayList<>();
        absent.addAll(absent(database, Rollup.SEGMENTS, "service", "service", scope.services()));
        absent.addAll(absent(database, Rollup.SEGMENTS, "host", "host", scope.hosts()));
        absent.addAll(absent(database, Rollup.ROUTES, "route", "coalesce(route, request_name)", scope.routes()));
        return absent;
    }

    public static List<String> warnings(Database database) {
        return unmatched(database).stream().map(Scope::matchesNothing).toList();
    }

    private static List<String> absent(
            Database database, Rollup rollup, String flag, String column, List<String> names) {
        record Name(String name) {}
        if (names.isEmpty()) {
            return List.of();
        }
        database.attach(rollup);
        String sql = "SELECT unnest(?) AS name EXCEPT SELECT %s FROM %s ORDER BY name"
                .formatted(column, RollupSql.view(rollup));
        return database.list(Name.class, sql, List.copyOf(names)).stream()
                .map(one -> "--" + flag + " " + one.name())
                .toList();
    }
}
