package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import dev.pollwatch.store.table.Rollup;

/** The working table {@code worker_sums}, with a row for the workers of each process. */
final class WorkerSums {
    private WorkerSums() {}

    static void create(Database database) {
        database.attach(Rollup.HOST_WORKERS);
        database.createOnce("worker_sums", """
                SELECT service, host, boot_id, max(last_ns) AS last_ns, sum(unparks) AS unparks, sum(kernel_wait_readings) AS kernel_wait_readings
                FROM sum_host_workers GROUP BY ALL""");
    }
}
