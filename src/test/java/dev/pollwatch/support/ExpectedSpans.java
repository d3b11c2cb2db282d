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

    /** The expected files leave out single-event spans. Start times tell their processes apart. */
    public static void assertMatch(Path out, List<Path> expected) throws SQLException {
        String both = """
                WITH expected AS (SELECT start_mono_ns, %1$s FROM read_parquet([%2$s])),
                actual AS (SELECT start_ns - clock_offset_ns, %1$s FROM %3$s WHERE kind = 'tracing')
                """.formatted(
                        COLUMNS,
                        expected.stream().map(file -> "'" + file + "'").collect(Collectors.joining(",")),
                        Duck.table(out, "spans"));

        assertThat(Duck.rows(both + "FROM expected EXCEPT ALL FROM actual LIMIT 5"))
                .as("lacking")
                .isEmpty();
        assertThat(Duck.rows(both + "FROM actual EXCEPT ALL FROM expected LIMIT 5"))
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
