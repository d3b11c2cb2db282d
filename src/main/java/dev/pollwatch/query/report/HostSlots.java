package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import dev.pollwatch.store.table.Rollup;

/**
 * The working table {@code host_slots}, with a row per host and slot of time, from which the totals, charts and
 * outliers are all derived. A stuck poll counts in every slot that it covers.
 */
public final class HostSlots {
    private HostSlots() {}

    public static void create(Database database, TimeAxis axis) {
        database.attach(axis.stepNs(), Rollup.HOST_POLLS, Rollup.HOST_WORKERS);
        StuckPolls.create(database);
        database.createOnce("host_slots", """
                SELECT * EXCLUDE (stuck_ns, open_ns) REPLACE (greatest(max_duration_ns, stuck_ns) AS max_duration_ns,
                  if(open_ns > 0, least(observed_ns, busy_ns + open_ns), busy_ns) AS busy_ns)
                FROM (
                  SELECT service, host, %1$s AS slot, sum(polls)::bigint AS polls, sum(duration_sum_ns)::double AS duration_sum_ns,
                    max(max_duration_ns) AS max_duration_ns, sum(measured_polls)::bigint AS measured_polls,
                    sum(delay_sum_ns)::double AS delay_sum_ns, max(max_delay_ns) AS max_delay_ns
                  FROM sum_host_polls GROUP BY ALL)
                FULL JOIN (
                  SELECT service, host, %1$s AS slot, sum(busy_ns)::bigint AS busy_ns, nullif(sum(observed_ns), 0)::bigint AS observed_ns,
                    sum(unparks)::bigint AS unparks, sum(kernel_wait_readings)::bigint AS kernel_wait_readings,
                    sum(kernel_wait_ns)::bigint AS kernel_wait_ns, max(max_kernel_wait_ns) AS max_kernel_wait_ns
                  FROM sum_host_workers GROUP BY ALL)
                USING (service, host, slot)
                LEFT JOIN (
                  SELECT service, host, slot, max(stuck_ns) AS stuck_ns,
                    (sum(least(end_ns, %3$s + (slot + 1) * %4$s) - greatest(start_ns, %3$s + slot * %4$s)) FILTER (NOT ended))::bigint AS open_ns
                  FROM (SELECT *, unnest(%2$s) AS slot FROM stuck_polls)
                  GROUP BY ALL)
                USING (service, host, slot)""".formatted(
                        axis.slotOf("first_ns"), axis.slotsOf("start_ns", "end_ns"), axis.startNs(), axis.stepNs()));
    }
}
