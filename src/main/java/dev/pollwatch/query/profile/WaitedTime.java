package dev.pollwatch.query.profile;

import dev.pollwatch.base.text.UsageException;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.Sql;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Cause;
import dev.pollwatch.summary.RouteId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of {@code wait_edges} as stacks, from the route to the step to the cause. */
final class WaitedTime {
    private record Edge(
            @Nullable String spawnLoc,
            @Nullable String method,
            @Nullable String route,
            @Nullable String step,
            String byKind,
            @Nullable String bySpawnLoc,
            @Nullable String byRoute,
            @Nullable String byStep,
            long waitNs) {
        Profile.Stack asStack() {
            List<String> frames =
                    new ArrayList<>(List.of(new Cause(Cause.Kind.of(byKind), bySpawnLoc, byRoute, byStep).describe()));
            if (step != null) {
                frames.add(step);
            }
            frames.add(
                    route != null
                            ? RouteId.title(method, route)
                            : new Cause(Cause.Kind.TASK, spawnLoc, null, null).place());
            return new Profile.Stack(frames, spawnLoc, route, waitNs);
        }
    }

    private WaitedTime() {}

    /**
     * An idle task waits too, and would dwarf the rest. So a service that has requests shows only those, unless
     * locations are asked for.
     */
    static List<Profile.Stack> read(Database database, Profile.Selection selection) {
        if (selection.inPollOnly() || selection.leastPollNs() != null) {
            throw new UsageException(
                    "--in-poll and --min-poll do not go with --source waited; use --route or --spawn-loc");
        }
        database.attach(Table.WAIT_EDGES);
        String sql = """
                SELECT spawn_loc, method, route, step, by_kind, by_spawn_loc, by_route, by_step, sum(wait_ns) AS wait_ns
                FROM raw_wait_edges WHERE %s GROUP BY ALL ORDER BY ALL""".formatted(
                        selection.spawnLocs().isEmpty()
                                ? "route IS NOT NULL OR service NOT IN (SELECT service FROM raw_wait_edges WHERE route IS NOT NULL)"
                                : Sql.in("spawn_loc", selection.spawnLocs()));
        return database.list(Edge.class, sql).stream().map(Edge::asStack).toList();
    }
}
