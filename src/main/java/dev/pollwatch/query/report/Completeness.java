package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import dev.pollwatch.query.NotableDetail;
import dev.pollwatch.text.Human;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the report could not see.
 *
 * @param gaps data that is lost or was never recorded, which could hide a problem
 * @param notes how the data that is there was cut down or estimated
 */
record Completeness(List<String> gaps, List<String> notes) {

    private record Status(
            String status, long segments, long hosts, String host, @Nullable String problem) {}

    private record Flags(long unsynced, long unfinishedBoots, long partialCoverage) {}

    private record Anomaly(String name, long total) {}

    static Completeness read(Database database, Totals totals, WindowSample sample) {
        List<String> gaps = new ArrayList<>();
        List<String> notes = new ArrayList<>();
        segmentStatuses(database, gaps, notes);
        segmentFlags(database, gaps);
        delayCoverage(totals, gaps, notes);
        if (totals.unprovenPolls() > 0) {
            notes.add(
                    Human.count(totals.unprovenPolls(), "poll")
                            + " with an unproven end: in no statistic.");
        }
        anomalies(database).ifPresent(notes::add);
        NotableDetail.note(database).ifPresent(notes::add);
        if (!sample.isWhole()) {
            notes.add(
                    "p50 and p99 are estimated from a sample of "
                            + Wording.share(sample.rowsRead(), sample.rows())
                            + " of the windows; all other figures are exact. Narrow the scope to use every window.");
        }
        return new Completeness(gaps, notes);
    }

    private static void segmentStatuses(Database database, List<String> gaps, List<String> notes) {
        String sql =
                """
                SELECT status, count(*) AS segments, count(DISTINCT host) AS hosts,
                  min(host) AS host, arg_min(problem, (host, segment_index)) AS problem
                FROM segments WHERE status <> 'ok' GROUP BY status ORDER BY segments DESC, status""";
        for (Status row : database.list(Status.class, sql)) {
            String text =
                    Human.count(row.segments(), row.status().replace('_', ' ') + " segment")
                            + " on "
                            + Wording.hosts(row.host(), row.hosts())
                            + (row.problem() == null ? "." : ": " + row.problem());
            (row.status().equals("duplicate") ? notes : gaps).add(text);
        }
    }

    private static void segmentFlags(Database database, List<String> gaps) {
        Flags flags =
                database.one(
                        Flags.class,
                        """
                        SELECT coalesce(sum(unsynced), 0) AS unsynced,
                          count(*) FILTER (NOT last_complete) AS unfinished_boots,
                          count(*) FILTER (partial_coverage) AS partial_coverage
                        FROM (
                          SELECT count(*) FILTER (clock_source <> 'sync') AS unsynced,
                            arg_max_null(complete, segment_index) AS last_complete,
                            bool_or(metadata['tokio.poll_coverage'] <> 'all') AS partial_coverage
                          FROM segments GROUP BY service, host, boot_id)""");
        if (flags.unsynced() > 0) {
            gaps.add(
                    Human.count(flags.unsynced(), "segment")
                            + " without a clock sync: wall times are approximate.");
        }
        if (flags.unfinishedBoots() > 0) {
            gaps.add(
                    Human.count(flags.unfinishedBoots(), "process")
                            + " whose last segment was closed on size: the latest events of quiet threads may be absent.");
        }
        if (flags.partialCoverage() > 0) {
            gaps.add(
                    Human.count(flags.partialCoverage(), "process")
                            + " recorded only the polls of tasks from dial9::spawn, so busy shares are too low.");
        }
    }

    private static void delayCoverage(Totals totals, List<String> gaps, List<String> notes) {
        String advice = " Spawn tasks with dial9::spawn to record their wakes.";
        if (totals.polls() > 0 && totals.measuredPolls() == 0) {
            gaps.add("Scheduling delay is not measured (0% of polls)." + advice);
        } else if (totals.measuredPolls() < totals.polls()) {
            notes.add(
                    "Scheduling delay is measured for "
                            + Wording.share(totals.measuredPolls(), totals.polls())
                            + " of polls."
                            + (totals.uninstrumentedPolls() > 0 ? advice : ""));
        }
    }

    private static Optional<String> anomalies(Database database) {
        String sql =
                """
                SELECT entry.key AS name, sum(entry.value) AS total
                FROM (SELECT unnest(map_entries(anomalies)) AS entry FROM segments)
                GROUP BY name HAVING total > 0 ORDER BY total DESC, name""";
        return database.list(Anomaly.class, sql).stream()
                .map(anomaly -> anomaly.name() + " " + Human.count(anomaly.total()))
                .reduce((a, b) -> a + ", " + b)
                .map(counts -> "Counted while reading: " + counts + ".");
    }
}
