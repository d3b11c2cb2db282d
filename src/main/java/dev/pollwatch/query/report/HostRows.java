package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import dev.pollwatch.store.table.Rollup;

/**
 * The view {@code host_rows}: each host's polls and its workers' time, by slot, in rows that add up. The totals, charts
 * and outliers are all derived from it, or from the working table {@code host_sums}, with a row per host. A stuck poll
 * has a row in every slot that it covers.
 */
public final class HostRows {
    /** An aggregate for the share of their time in which the workers of some rows were busy. */
    public static final String BUSY_SHARE =
            "if(sum(observed_ns) > 0, least(1, coalesce(sum(busy_ns), 0) / sum(observed_ns)), NULL)";

    private HostRows() {}

    public static void create(Database database, TimeAxis axis) {
        database.attach(axis.stepNs(), Rollup.HOST_POLLS, Rollup.HOST_WORKERS);
        StuckPolls.create(database);
        // Sums of doubles are several times as quick as DuckDB's of 128 bits.
        database.execute("""
                CREATE OR REPLACE VIEW host_rows AS
                SELECT service, host, %1$s AS slot, 'polls' AS source, polls, duration_sum_ns::double AS duration_sum_ns, max_duration_ns,
                  measured_polls, delay_sum_ns::double AS delay_sum_ns, max_delay_ns FROM sum_host_polls
                UNION ALL BY NAME
                SELECT service, host, %1$s AS slot, 'workers' AS source, busy_ns::double AS busy_ns, observed_ns::double AS observed_ns,
                  unparks, kernel_wait_readings, kernel_wait_ns, max_kernel_wait_ns FROM sum_host_workers
                UNION ALL BY NAME
                SELECT service, host, slot, 'stuck' AS source, stuck_ns AS max_duration_ns,
                  if(ended, 0, least(end_ns, %3$s + (slot + 1) * %4$s) - greatest(start_ns, %3$s + slot * %4$s))::double AS busy_ns
                FROM (SELECT *, unnest(%2$s) AS slot FROM stuck_polls)""".formatted(
                        axis.slotOf("first_ns"), axis.slotsOf("start_ns", "end_ns"), axis.startNs(), axis.stepNs()));
        database.createOnce("host_sums", """
                SELECT service, host, sum(COLUMNS(['polls', 'duration_sum_ns', 'measured_polls', 'delay_sum_ns', 'busy_ns', 'observed_ns',
                    'unparks', 'kernel_wait_readings', 'kernel_wait_ns'])), max(COLUMNS('^max_'))
                FROM host_rows GROUP BY service, host""");
    }
}
