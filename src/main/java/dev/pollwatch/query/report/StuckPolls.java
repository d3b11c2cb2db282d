package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.polls.LongPoll;
import dev.pollwatch.diagnose.polls.StuckWorker;
import dev.pollwatch.query.Database;
import dev.pollwatch.store.table.Rollup;

/**
 * The working table {@code stuck_polls}: the polls that were reported as stuck, from their start to when they were last
 * seen. One that has not {@code ended} is in no window, so whatever shows polls adds it.
 */
public final class StuckPolls {
    private StuckPolls() {}

    public static void create(Database database) {
        database.attach(Rollup.FINDINGS);
        database.createOnce("stuck_polls", """
                SELECT service, host, boot_id, example_start_ns AS start_ns, max(spawn_loc) FILTER (stuck) AS spawn_loc,
                  max(end_ns) FILTER (stuck) AS end_ns, max(worst) FILTER (stuck) AS stuck_ns, NOT bool_and(stuck) AS ended
                FROM (SELECT *, kind = '%s' AS stuck FROM sum_findings WHERE stuck OR kind = '%s')
                GROUP BY ALL HAVING bool_or(stuck)""".formatted(StuckWorker.KIND, LongPoll.KIND));
    }
}
