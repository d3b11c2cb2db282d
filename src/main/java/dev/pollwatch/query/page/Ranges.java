package dev.pollwatch.query.page;

import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.store.table.Rollup;

/** The ranges of time that the site picks itself. Their ends are round, so that sums can serve all of them. */
public final class Ranges {
    private Ranges() {}

    /** A scope from some time before its newest data on. */
    public static Scope last(Scope scope, long lengthNs, long newestNs) {
        return scope.during(Math.floorDiv(newestNs - lengthNs, unitOf(lengthNs)) * unitOf(lengthNs), scope.toNs());
    }

    static long unitOf(long lengthNs) {
        Rollup.Grain grain = lengthNs < 3 * Rollup.Grain.HOUR.ns
                ? Rollup.Grain.MINUTE
                : lengthNs < 2 * Rollup.Grain.DAY.ns ? Rollup.Grain.FIVE_MINUTES : Rollup.Grain.HOUR;
        return grain.ns;
    }
}
