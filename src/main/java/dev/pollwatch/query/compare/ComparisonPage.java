package dev.pollwatch.query.compare;

import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.report.FlameGraph;
import dev.pollwatch.store.table.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A comparison with its differential flame graph.
 *
 * @param flameGraph CPU samples after, against those before scaled to the same load; null if a side has none
 */
public record ComparisonPage(
        Comparison comparison, @Nullable FlameGraph flameGraph) {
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

    private record Time(@Nullable Double ratio, long sampledSides) {}

    public static ComparisonPage read(Database database, Selector before, Selector after) {
        Comparison comparison = Comparison.of(database, before, after);
        database.execute("""
                CREATE TABLE side_stacks AS
                SELECT service, route, stack_id, is_after, sum(samples) AS samples
                FROM raw_stack_windows JOIN sides USING (%s) WHERE source = 'cpu' GROUP BY ALL""".formatted(Sides.KEY));
        Time time = database.one(Time.class, """
                        SELECT sum(worker_ns) FILTER (is_after) / nullif(sum(worker_ns) FILTER (NOT is_after), 0) AS ratio,
                          (SELECT count(DISTINCT is_after) FROM side_stacks) AS sampled_sides
                        FROM sides""");
        if (time.sampledSides() < 2 || time.ratio() == null || comparison.loadRatio() == null) {
            return new ComparisonPage(comparison, null);
        }
        // Spawn locations move between releases, so stacks go by their functions alone. Weights
        // are thousandths of a sample, since scaling leaves fractions.
        String rows = """
                SELECT (SELECT min(service) FROM sides WHERE is_after) AS service, NULL::varchar AS location, route, stack_id,
                  coalesce(sum(1000 * samples) FILTER (is_after), 0) AS weight,
                  coalesce(round(sum(1000 * samples) FILTER (NOT is_after) * %s), 0)::bigint AS baseline
                FROM side_stacks GROUP BY route, stack_id""".formatted(time.ratio() * comparison.loadRatio() + "::double");
        return new ComparisonPage(comparison, FlameGraph.read(database, rows));
    }

    /** The keys whose value differs between processes, those that name a version first. */
    public static List<Choice> choices(Database database) {
        database.attach(Table.SEGMENTS);
        String sql = """
                SELECT key, list(value ORDER BY first_ns, value) AS choices FROM (
                  SELECT entry.key AS key, entry.value AS value, min(start_ns) AS first_ns
                  FROM (SELECT start_ns, unnest(map_entries(metadata)) AS entry FROM segments)
                  WHERE length(entry.value) <= 100 AND NOT regexp_matches(entry.key, '=|^(segment|runtime)\\.|(^|[._])(pid|boot_id)$')
                  GROUP BY ALL)
                GROUP BY key HAVING count(*) BETWEEN 2 AND ?
                ORDER BY regexp_matches(key, 'version|release|commit', 'i') DESC, key LIMIT ?""";
        return database.list(Choice.class, sql, MAX_VALUES, MAX_KEYS).stream()
                .filter(Choice::holdsNoSecret)
                .toList();
    }
}
