package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;

/**
 * The working table {@code host_slots}, with a row per host and slot of time. It takes the one pass over the windows
 * from which the totals, charts and outliers are all derived. A stuck poll counts in every slot that it covers, since
 * it is in no window until it ends.
 */
final class HostSlots {
    private HostSlots() {}

    static void create(Database database, TimeAxis axis) {
        database.execute("""
                CREATE TABLE host_slots AS
                SELECT * EXCLUDE (stuck_ns) REPLACE (greatest(max_duration_ns, stuck_ns) AS max_duration_ns)
                FROM (
                  SELECT service, host, %1$s AS slot,
                    sum(polls) AS polls, sum(duration_sum_ns) AS duration_sum_ns,
                    max(max_duration_ns) AS max_duration_ns,
                    sum(measured_polls) AS measured_polls, sum(delay_sum_ns) AS delay_sum_ns,
                    max(max_delay_ns) AS max_delay_ns
                  FROM raw_spawn_windows GROUP BY ALL)
                FULL JOIN (
                  SELECT service, host, %1$s AS slot,
                    sum(busy_ns) AS busy_ns, nullif(sum(observed_ns), 0) AS observed_ns,
                    sum(unparks) AS unparks, sum(kernel_wait_readings) AS kernel_wait_readings,
                    sum(kernel_wait_ns) AS kernel_wait_ns, max(max_kernel_wait_ns) AS max_kernel_wait_ns
                  FROM raw_worker_windows GROUP BY ALL)
                USING (service, host, slot)
                LEFT JOIN (
                  SELECT service, host, slot, max(stuck_ns) AS stuck_ns
                  FROM (SELECT *, unnest(range(greatest(0, %2$s), least(%4$s, %3$s + 1))) AS slot FROM (%5$s))
                  GROUP BY ALL)
                USING (service, host, slot)""".formatted(
                        axis.slotOf("window_start_ns"),
                        axis.slotOf("start_ns"),
                        axis.slotOf("end_ns"),
                        axis.slots(),
                        HostStatus.STUCK_POLLS));
    }
}
