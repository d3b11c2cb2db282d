package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.polls.LongPoll;
import dev.pollwatch.diagnose.polls.StuckWorker;
import dev.pollwatch.query.Database;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A host that needs a look: a worker is stuck at the end of its data, or it has stopped uploading.
 *
 * @param lastNs the end of its newest segment
 */
record HostStatus(String service, String host, long lastNs, boolean stuck, boolean silent) {
    /** SQL for the longest that one of a group of segments was open. */
    static final String ROTATION_NS = "max(end_ns - coalesce(opened_mono_ns + clock_offset_ns, start_ns))";

    /** How long they may go without another: three rotations, or 30 s. */
    private static final String QUIET_NS = "greatest(3 * " + ROTATION_NS + ", 30e9::bigint)";

    /** The polls that were reported as stuck, from their start to when they were last seen. */
    static final String STUCK_POLLS = """
            SELECT service, host, boot_id, example_start_ns AS start_ns, max(end_ns) FILTER (stuck) AS end_ns,
              max(worst) FILTER (stuck) AS stuck_ns, NOT bool_and(stuck) AS ended
            FROM (SELECT *, kind = '%s' AS stuck FROM findings WHERE stuck OR kind = '%s')
            GROUP BY ALL HAVING bool_or(stuck)""".formatted(StuckWorker.KIND, LongPoll.KIND);

    /** Stuck ones first. Silence is measured up to a time, or else up to the scope's newest data. */
    static List<HostStatus> read(Database database, @Nullable Long newestNs) {
        String sql = """
                WITH hosts AS (
                  SELECT service, host, max(start_ns) AS last_start_ns, max(end_ns) AS last_ns, %s AS quiet_ns
                  FROM segments WHERE end_ns IS NOT NULL GROUP BY ALL
                ), unfinished AS (
                  SELECT service, host, max(p.end_ns) AS seen_ns FROM (%s) p WHERE NOT ended GROUP BY ALL)
                SELECT service, host, last_ns, coalesce(seen_ns >= last_start_ns, false) AS stuck,
                  least(coalesce(%s, 0), ?::bigint) - last_ns > quiet_ns AS silent
                FROM hosts LEFT JOIN unfinished USING (service, host)
                WHERE stuck OR silent ORDER BY stuck DESC, last_ns DESC, service, host""".formatted(
                QUIET_NS, STUCK_POLLS, newestNs == null ? "(" + NewestData.endUpTo("epoch_ns(now())") + ")" : newestNs);
        return database.list(HostStatus.class, sql, database.scope().toNs());
    }
}
