package dev.pollwatch.query.compare;

import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.Processes;
import dev.pollwatch.query.page.FlameGraph;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A comparison with its differential flame graph.
 *
 * @param flameGraph CPU samples after, against those before scaled to the same load; null if a side has none
 */
public record ComparisonPage(
        Comparison comparison, List<Place> places, @Nullable FlameGraph flameGraph) {
    private static final int MAX_KEYS = 20;
    private static final int MAX_VALUES = 50;

    /** A key of the segments' metadata that could tell releases apart, with its values by age. */
    public record Choice(String key, List<String> choices) {
        /** Release 0.2 stored metadata as it was recorded. */
        private boolean holdsNoSecret() {
            return choices.stream()
                    .allMatch(one -> Secrets.scrubMetadata(key, one).equals(one));
        }
    }

    /** What a scope offers to compare. */
    public record Choices(List<Choice> keys) {}

    /**
     * The scope that comes nearest to a side, for links.
     *
     * @param hosts empty where they are all of that time's, or too many for an address
     * @param mixed whether that scope holds windows that are not the side's
     */
    public record Place(boolean isAfter, String service, long fromNs, long toNs, List<String> hosts, boolean mixed) {}

    private static final String PLACES = """
            WITH places AS (
              SELECT is_after, service, min(window_start_ns) AS from_ns, max(window_start_ns + window_ns) AS to_ns,
                list_sort(list(DISTINCT host)) AS own_hosts, count(*) AS own FROM sides GROUP BY is_after, service)
            SELECT p.is_after, p.service, from_ns, to_ns, if(count(*) > own AND len(own_hosts) <= 20, own_hosts, []) AS hosts,
              count(*) FILTER (len(own_hosts) > 20 OR list_contains(own_hosts, host)) > own AS mixed
            FROM places p JOIN selected s ON s.service = p.service AND window_start_ns >= from_ns AND window_start_ns < to_ns
            GROUP BY p.is_after, p.service, from_ns, to_ns, own_hosts, own ORDER BY p.is_after""";

    private record Time(@Nullable Double ratio, long sampledSides) {}

    public static ComparisonPage read(Database database, Selector before, Selector after) {
        Comparison comparison = Comparison.of(database, before, after);
        List<Place> places = database.list(Place.class, PLACES);
        database.execute("""
                CREATE TABLE side_stacks AS
                SELECT service, route, stack_id, is_after, sum(samples) AS samples
                FROM raw_stack_windows JOIN sides USING (%s) WHERE source = 'cpu' GROUP BY ALL""".formatted(Sides.KEY));
        Time time = database.one(Time.class, """
                        SELECT sum(worker_ns) FILTER (is_after) / nullif(sum(worker_ns) FILTER (NOT is_after), 0) AS ratio,
                          (SELECT count(DISTINCT is_after) FROM side_stacks) AS sampled_sides
                        FROM sides""");
        if (time.sampledSides() < 2 || time.ratio() == null || comparison.loadRatio() == null) {
            return new ComparisonPage(comparison, places, null);
        }
        // Spawn locations move between releases, so stacks go by their functions alone. Weights
        // are thousandths of a sample, since scaling leaves fractions.
        String rows = """
                SELECT (SELECT min(service) FROM sides WHERE is_after) AS service, NULL::varchar AS location, route, stack_id,
                  coalesce(sum(1000 * samples) FILTER (is_after), 0) AS weight,
                  coalesce(round(sum(1000 * samples) FILTER (NOT is_after) * %s), 0)::bigint AS baseline
                FROM side_stacks GROUP BY route, stack_id""".formatted(time.ratio() * comparison.loadRatio() + "::double");
        return new ComparisonPage(comparison, places, FlameGraph.read(database, rows));
    }

    /** The keys whose value differs between processes, those that name a version first. */
    public static Choices choices(Database database) {
        Processes.create(database);
        String sql = """
                SELECT key, list(value ORDER BY first_ns, value) AS choices FROM (
                  SELECT entry.key AS key, entry.value AS value, min(start_ns) AS first_ns
                  FROM (SELECT start_ns, unnest(map_entries(metadata)) AS entry FROM processes)
                  WHERE length(entry.value) <= 100 AND NOT regexp_matches(entry.key, '=|^(segment|runtime)\\.|(^|[._])(pid|boot_id)$')
                  GROUP BY ALL)
                GROUP BY key HAVING count(*) BETWEEN 2 AND ?
                ORDER BY regexp_matches(key, 'version|release|commit', 'i') DESC, key LIMIT ?""";
        return new Choices(database.list(Choice.class, sql, MAX_VALUES, MAX_KEYS).stream()
                .filter(Choice::holdsNoSecret)
                .toList());
    }
}
