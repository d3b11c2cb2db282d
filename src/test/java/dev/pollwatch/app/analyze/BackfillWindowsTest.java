package dev.pollwatch.app.analyze;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The real job over the fleet, at two parallelisms and both levels of detail. */
@Tag("slow")
class BackfillWindowsTest {
    private static final List<String> RUNS = List.of("all-1", "all-3", "notable-1", "notable-3");
    private static final String WINDOW = "// 10000000000 * 10000000000";

    @TempDir
    static Path folder;

    private static final Map<String, String> SUMMARIES = new HashMap<>();

    @BeforeAll
    static void backfill() {
        for (String run : RUNS) {
            String[] settings = run.split("-");
            CliRun printed = CliRun.of(
                    "backfill",
                    "testdata/fleet",
                    "--out",
                    folder.resolve(run),
                    "--detail",
                    settings[0],
                    "--parallelism",
                    settings[1]);
            assertThat(printed.exitCode()).as(printed.err()).isZero();
            SUMMARIES.put(run, printed.out());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"all-1", "all-3"})
    void windowsAreTheSumsOfProvenPollsAndOfSamples(String run) {
        assertSame(run, """
                SELECT boot_id, window_start_ns, spawn_loc, sum(polls), sum(duration_sum_ns), max(max_duration_ns),
                  sum(measured_polls), sum(delay_sum_ns), max(max_delay_ns)
                FROM spawn_windows WHERE polls > 0 GROUP BY ALL""", run, """
                SELECT boot_id, start_ns %s, spawn_loc, count(*), sum(duration_ns), max(duration_ns),
                  count(delay), sum(delay), max(delay)
                FROM (SELECT *, if(delay_proven, scheduling_delay_ns, NULL) AS delay FROM polls WHERE end_proven)
                GROUP BY ALL""".formatted(WINDOW));
        assertSame(run, """
                SELECT boot_id, window_start_ns, stack_id, source, spawn_loc, on_worker, sum(samples)
                FROM stack_windows GROUP BY ALL""", run, """
                SELECT boot_id, timestamp_ns %s, stack_id, source, spawn_loc, worker_id IS NOT NULL, count(*)
                FROM samples GROUP BY ALL""".formatted(WINDOW));
        for (String[] busy : new String[][] {{"spawn_windows", "spawn_loc"}, {"worker_windows", "worker_id"}}) {
            assertSame(run, """
                    SELECT boot_id, window_start_ns, %s, sum(polls), sum(busy_ns) FROM %s
                    GROUP BY ALL HAVING sum(polls) + sum(busy_ns) > 0""".formatted(busy[1], busy[0]), run, """
                    SELECT boot_id, w, %s, count(*) FILTER (start_ns >= w), sum(least(end_ns, w + 10000000000) - greatest(start_ns, w))
                    FROM (SELECT *, unnest(generate_series(start_ns %s, end_ns, 10000000000)) AS w FROM polls WHERE end_proven)
                    GROUP BY ALL""".formatted(busy[1], WINDOW));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SPAWN_WINDOWS", "WORKER_WINDOWS", "RUNTIME_WINDOWS", "STACK_WINDOWS", "FINDINGS"})
    void neitherParallelismNorDetailChangesTheSmallTables(Table table) {
        String query = "SELECT * FROM " + table.tableName();
        List<String> first = rows(RUNS.get(0), query);
        RUNS.stream()
                .skip(1)
                .forEach(run -> assertThat(rows(run, query)).as(run).isEqualTo(first));
    }

    @ParameterizedTest
    @CsvSource({
        "duration_histogram,duration_ns,end_proven",
        "delay_histogram,scheduling_delay_ns,end_proven AND delay_proven AND scheduling_delay_ns IS NOT NULL"
    })
    void quantilesOfMergedHistogramsAreWithinTwoPercent(String histogram, String column, String counted) {
        List<String> errors = rows("all-3", """
                WITH merged AS (SELECT spawn_loc, histogram_sum(%s) AS buckets FROM spawn_windows GROUP BY spawn_loc),
                  exact AS (SELECT spawn_loc, list_sort(list(%s)) AS sorted FROM polls WHERE %s GROUP BY ALL)
                SELECT histogram_quantile(buckets, q) AS estimate, sorted[ceil(q * len(sorted))::BIGINT] AS truth
                FROM merged JOIN exact USING (spawn_loc), (VALUES (0.01), (0.5), (0.9), (0.99), (0.999), (1)) AS quantiles(q)
                """.formatted(histogram, column, counted));
        assertThat(errors).allSatisfy(line -> {
            String[] pair = line.split(",");
            assertThat(Double.parseDouble(pair[0])).isCloseTo(Double.parseDouble(pair[1]), withinPercentage(2));
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"notable-1", "notable-3"})
    void notableKeepsEachWindowsLongestPollsAndDelaysAndTheirSamples(String run) {
        String kept = """
                WITH proven AS (SELECT *, start_ns %s AS w, if(delay_proven, scheduling_delay_ns, NULL) AS delay FROM polls WHERE end_proven),
                kept AS (
                  SELECT * EXCLUDE (w, delay) FROM proven QUALIFY
                    duration_ns >= 1000000 AND row_number() OVER (PARTITION BY boot_id, w ORDER BY duration_ns DESC, start_ns, worker_id) <= 100
                    OR delay >= 1000000 AND row_number() OVER (PARTITION BY boot_id, w ORDER BY delay DESC NULLS LAST, start_ns, worker_id) <= 100)
                """.formatted(WINDOW);
        assertSame(run, "SELECT * FROM polls", "all-1", kept + "SELECT * FROM kept");
        assertSame(run, "SELECT * FROM samples", "all-1", kept + """
                SELECT s.* FROM samples s JOIN kept p
                ON s.boot_id = p.boot_id AND s.worker_id = p.worker_id AND s.poll_start_ns = p.start_ns""");
    }

    @Test
    void theClosingSummaryLeadsWithEveryPlantedFaultAndSaysWhatWasNotMeasured() {
        assertThat(SUMMARIES.values())
                .allSatisfy(summary -> assertThat(summary)
                        .containsSubsequence(
                                "Worst findings",
                                "stuck_worker on shop/web-4",
                                "long_poll on shop/web-2: 30 long polls",
                                "scheduling_delay on shop/web-5",
                                "queue_depth on shop/web-5",
                                "long_poll on shop/web-3: 31 long polls",
                                "task_leak on shop/web-3",
                                "7 processes",
                                "43 ok",
                                "tasks without wake events",
                                "one park in 10")
                        .doesNotContain("web-1", "long_poll on shop/web-4", "profiler is off"));
    }

    private static void assertSame(String run, String query, String otherRun, String otherQuery) {
        assertThat(rows(run, query)).isEqualTo(rows(otherRun, otherQuery));
    }

    /** A query's rows as sorted lines of CSV, of which there must be some. */
    private static List<String> rows(String run, String query) {
        CliRun printed = CliRun.of("sql", folder.resolve(run), query, "--format", "csv");
        assertThat(printed.exitCode()).as(printed.err()).isZero();
        List<String> rows = printed.out().lines().skip(1).sorted().toList();
        assertThat(rows).as(query).isNotEmpty();
        return rows;
    }
}
