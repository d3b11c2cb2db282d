package dev.pollwatch.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;

/** Holds the {@code spans} of an output against files of expected ones, and against its windows. */
public final class ExpectedSpans {
    public static final Path REQUESTS = Path.of("testdata/requests").toAbsolutePath();

    private static final String COLUMNS =
            "name, route, parent_name, task_id, elapsed_ns, running_ns, delay_ns, waiting_ns, unknown_ns, start_delay_ns, active_ns";

    private ExpectedSpans() {}

    /**
     * The expected files leave out single-event spans, and know neither spawns nor loops nor spans that are held open.
     * So what those rules move is compared only by its start, name and task. Start times tell processes apart.
     */
    public static void assertMatch(Path out, List<Path> expected) throws SQLException {
        String all = """
                WITH spans AS (SELECT *, start_ns - clock_offset_ns AS start_mono_ns FROM %2$s WHERE kind = 'tracing'),
                expected AS (FROM read_parquet([%1$s], union_by_name = true)),
                moved AS (
                  SELECT start_mono_ns FROM spans s WHERE end_ns < closed_ns
                    OR EXISTS (FROM spans r WHERE (r.boot_id, r.span_id) = (s.boot_id, s.request_id) AND r.task_id <> s.task_id))
                """.formatted(
                        expected.stream().map(file -> "'" + file + "'").collect(Collectors.joining(",")),
                        Duck.table(out, "spans"));
        assertSame(all, "SELECT start_mono_ns, name, task_id, active_ns FROM %s");
        assertSame(all, "SELECT start_mono_ns, " + COLUMNS + " FROM %s ANTI JOIN moved USING (start_mono_ns)");
        String counts = "SELECT (SELECT count(*) FROM moved) || ' of ' || (SELECT count(*) FROM spans)";
        System.out.println(
                "Spans that the rules move: " + Duck.rows(all + counts).get(0));
    }

    private static void assertSame(String with, String rowsOf) throws SQLException {
        String onlyIn = rowsOf + " EXCEPT ALL " + rowsOf + " LIMIT 5";
        assertThat(Duck.rows(with + onlyIn.formatted("expected", "spans")))
                .as("lacking")
                .isEmpty();
        assertThat(Duck.rows(with + onlyIn.formatted("spans", "expected")))
                .as("surplus")
                .isEmpty();
    }

    /** The windows of one output are the sums over the proven spans of another, or of the same. */
    public static void assertWindowsSum(Path windows, Path spans) throws SQLException {
        String sums =
                "kind, name, parent_name, request_name, route, sum(elapsed_ns), sum(running_ns), sum(delay_ns), sum(waiting_ns), sum(unknown_ns), sum(start_delay_ns)";
        String windowNs = Duck.rows("SELECT DISTINCT window_ns FROM " + Duck.table(windows, "span_windows"))
                .get(0);

        assertThat(Duck.rows(
                        "SELECT boot_id, window_start_ns, %s, max(max_elapsed_ns), sum(spans), sum(list_sum(map_values(elapsed_histogram))) FROM %s GROUP BY ALL ORDER BY ALL"
                                .formatted(sums, Duck.table(windows, "span_windows"))))
                .isEqualTo(Duck.rows(
                        "SELECT boot_id, start_ns - start_ns %% %s, %s, max(elapsed_ns), count(*), count(*) FROM %s WHERE start_proven GROUP BY ALL ORDER BY ALL"
                                .formatted(windowNs, sums, Duck.table(spans, "spans"))));
    }
}
