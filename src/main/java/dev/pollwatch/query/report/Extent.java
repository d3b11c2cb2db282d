package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import dev.pollwatch.query.Processes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a scope holds. Its times are null if none of its segments has any. */
public record Extent(
        List<String> services,
        long hosts,
        long processes,
        long segments,
        @Nullable Long fromNs,
        @Nullable Long toNs) {
    public static Extent read(Database database) {
        Processes.create(database);
        WorkerSums.create(database);
        return database.one(Extent.class, """
                FROM (
                  SELECT coalesce(list_sort(list(DISTINCT service)), []) AS services, count(DISTINCT (service, host)) AS hosts, count(*) AS processes
                  FROM (SELECT service, host, boot_id FROM processes UNION SELECT service, host, boot_id FROM worker_sums)
                ), (SELECT coalesce(sum("rows"), 0) AS segments, min(start_ns) AS from_ns, max(end_ns) AS to_ns FROM processes)""");
    }
}
