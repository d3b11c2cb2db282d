package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import dev.pollwatch.store.table.Rollup;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * CPU and memory of a service's processes in one slot of time. What was not measured is null.
 *
 * @param cpuCores the CPU time of the mean process, over wall time
 * @param maxRssBytes the highest peak of any process since it began
 * @param pausedNs the longest that any one process stood still in all
 */
public record ResourceSlot(
        String service,
        int slot,
        long startNs,
        @Nullable Double cpuCores,
        @Nullable Double maxCpuCores,
        @Nullable Long maxRssBytes,
        @Nullable Long pausedNs,
        @Nullable Long maxAcceptQueue) {
    public static List<ResourceSlot> read(Database database, TimeAxis axis) {
        database.attach(axis.stepNs(), Rollup.HOST_USAGE);
        return database.list(ResourceSlot.class, """
                SELECT service, slot, %s + slot * %s AS start_ns, round(sum(cpu_ns) / sum(measured_ns), 3) AS cpu_cores,
                  round(max(cpu_ns / measured_ns), 3) AS max_cpu_cores, max(max_rss_bytes) AS max_rss_bytes,
                  max(paused_ns) AS paused_ns, max(max_accept_queue) AS max_accept_queue
                FROM (
                  SELECT service, host, boot_id, %s AS slot, sum(user_cpu_ns + system_cpu_ns) AS cpu_ns,
                    nullif(sum(measured_ns), 0) AS measured_ns, max(max_rss_bytes) AS max_rss_bytes,
                    sum(paused_ns) AS paused_ns, max(max_accept_queue) AS max_accept_queue
                  FROM sum_host_usage GROUP BY ALL)
                GROUP BY service, slot ORDER BY service, slot""".formatted(axis.startNs(), axis.stepNs(), axis.slotOf("first_ns")));
    }
}
