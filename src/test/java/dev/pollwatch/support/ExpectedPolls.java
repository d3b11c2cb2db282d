package dev.pollwatch.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;

/** Holds the {@code polls} of an output against a file of expected ones, row by row. */
public final class ExpectedPolls {
    public static final Path FLEET = Path.of("testdata/fleet").toAbsolutePath();

    private static final String COLUMNS =
            "duration_ns, worker_id, task_id, spawn_loc, scheduling_delay_ns, scheduling_delay_kind, waker_task_id, task_instrumented, closed_by, end_proven";

    private ExpectedPolls() {}

    public static void assertFleet(Path out) throws SQLException {
        assertMatch(out, List.of(Path.of("testdata/fleet.polls.parquet")), "boot_id");
    }

    /**
     * Sample counts are not compared for a boot that expects them to be null.
     *
     * @param boot an expression over {@code polls} for the boot id that the expected files use
     */
    public static void assertMatch(Path out, List<Path> expected, String boot) throws SQLException {
        String both = """
                WITH expected AS (
                    SELECT boot_id AS boot, start_mono_ns, %1$s, cpu_sample_count, sched_sample_count
                    FROM read_parquet([%2$s])),
                counted AS (SELECT DISTINCT boot FROM expected WHERE cpu_sample_count IS NOT NULL),
                actual AS (
                    SELECT %3$s AS boot, start_ns - clock_offset_ns, %1$s,
                        if(%3$s IN (FROM counted), cpu_sample_count, NULL),
                        if(%3$s IN (FROM counted), sched_sample_count, NULL)
                    FROM %4$s)
                """.formatted(
                        COLUMNS,
                        expected.stream().map(file -> "'" + file + "'").collect(Collectors.joining(",")),
                        boot,
                        Duck.table(out, "polls"));

        assertThat(Duck.rows(both + "FROM expected EXCEPT ALL FROM actual LIMIT 5"))
                .as("lacking")
                .isEmpty();
        assertThat(Duck.rows(both + "FROM actual EXCEPT ALL FROM expected LIMIT 5"))
                .as("surplus")
                .isEmpty();
        assertThat(
                        Duck.rows(
                                "FROM "
                                        + Duck.table(out, "polls")
                                        + " WHERE end_ns - start_ns <> duration_ns OR start_ns - ready_at_ns IS DISTINCT FROM scheduling_delay_ns OR NOT delay_proven LIMIT 5"))
                .as("at odds with themselves")
                .isEmpty();
    }
}
