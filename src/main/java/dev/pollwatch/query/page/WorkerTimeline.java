package dev.pollwatch.query.page;

import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.diagnose.polls.LongPoll;
import dev.pollwatch.diagnose.polls.StuckWorker;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.Sql;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Example;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the workers of one runtime did around a finding's worst example. Times count from the example's start, since a
 * page's numbers cannot hold wall time to the nanosecond.
 *
 * @param worker the one that the example is about
 * @param isPoll whether the example is one poll of that worker
 * @param polls the longest in the range
 * @param heldUp the polls that were ready during the example, and waited longest
 * @param requests those that a long poll held up during the example, by a stall or a delay, the worst first
 * @param notable whether {@code --detail notable} has left polls and requests out
 */
record WorkerTimeline(
        String host,
        long startNs,
        long lengthNs,
        long marginNs,
        @Nullable Integer worker,
        boolean isPoll,
        List<Long> workers,
        List<Poll> polls,
        long pollCount,
        List<Poll> heldUp,
        List<Request> requests,
        boolean notable) {
    private static final long LEAST_MARGIN_NS = 5_000_000;
    private static final long LONGEST_NS = 60_000_000_000L;
    private static final long LEAST_WAIT_NS = 1_000_000;
    private static final int MAX_POLLS = 500;
    private static final int MAX_HELD_UP = 8;

    record Poll(
            int worker,
            long atNs,
            long durationNs,
            @Nullable Long delayNs,
            @Nullable String location) {
        Poll shortened() {
            return new Poll(worker, atNs, durationNs, delayNs, location == null ? null : ShortNames.location(location));
        }
    }

    /** With the time that it lost to the poll. */
    record Request(String route, long atNs, long elapsedNs, long readyAtNs, long delayNs) {}

    private record Summary(List<Long> workers, long polls, boolean notable) {}

    /** Opens a database of its own, so that only that moment's polls are listed and read. */
    static WorkerTimeline read(Database parent, Finding finding) {
        long startNs = finding.example().startNs();
        long lengthNs = Math.min(finding.example().endNs() - startNs, LONGEST_NS);
        long marginNs = Math.max(LEAST_MARGIN_NS, lengthNs / 3);
        Scope moment = new Scope(
                List.of(finding.process().service()),
                List.of(finding.process().host()),
                startNs - marginNs,
                startNs + lengthNs + marginNs);
        String boot = finding.process().bootId();
        // A worker of another runtime could not have taken its work, and would look idle.
        String ofRuntime = finding.runtime() != null
                ? "boot_id = %s AND coalesce(runtime = %s, true)"
                        .formatted(Sql.literal(boot), Sql.literal(finding.runtime()))
                : "boot_id = " + Sql.literal(boot);
        return parent.in(moment, database -> {
            database.attach(Table.POLLS, Table.SPANS, Table.SEGMENTS, Table.WORKER_WINDOWS);
            database.execute("""
                    CREATE TABLE nearby AS
                    SELECT worker_id AS worker, start_ns - %s AS at_ns, duration_ns, spawn_loc AS location,
                      CASE WHEN delay_proven THEN scheduling_delay_ns END AS delay_ns
                    FROM polls WHERE %s AND end_proven""".formatted(startNs, ofRuntime));
            Summary summary = database.one(Summary.class, """
                            SELECT (SELECT count(*) FROM nearby) AS polls,
                              EXISTS (FROM segments WHERE detail = 'notable') AS notable,
                              coalesce(list_sort(list(DISTINCT worker_id::bigint)), []) AS workers
                            FROM raw_worker_windows WHERE %s""".formatted(ofRuntime));
            List<Poll> heldUp = polls(
                    database,
                    "FROM nearby WHERE least(at_ns, ?) - greatest(at_ns - delay_ns, 0) >= ? AND delay_ns IS NOT NULL ORDER BY delay_ns DESC LIMIT ?",
                    lengthNs,
                    LEAST_WAIT_NS,
                    MAX_HELD_UP);
            return new WorkerTimeline(
                    finding.process().host(),
                    startNs,
                    lengthNs,
                    marginNs,
                    finding.example().worker() == Example.NO_WORKER
                            ? null
                            : finding.example().worker(),
                    Set.of(StuckWorker.KIND, LongPoll.KIND).contains(finding.kind()),
                    summary.workers(),
                    polls(database, "FROM nearby ORDER BY duration_ns DESC LIMIT ?", MAX_POLLS),
                    summary.polls(),
                    heldUp,
                    requests(database, boot, startNs, lengthNs),
                    summary.notable());
        });
    }

    private static List<Poll> polls(Database database, String sql, Object... parameters) {
        return database.list(Poll.class, sql, parameters).stream()
                .map(Poll::shortened)
                .toList();
    }

    private static List<Request> requests(Database database, String boot, long startNs, long lengthNs) {
        String sql = """
                SELECT coalesce(r.route, r.request_name) AS route, r.start_ns - $1 AS at_ns, r.elapsed_ns,
                  s.held_up_from_ns - $1 AS ready_at_ns, s.held_up_ns AS delay_ns
                FROM spans s JOIN spans r ON (r.boot_id, r.span_id) = (s.boot_id, s.request_id)
                WHERE r.boot_id = $5 AND r.role = 'request' AND s.role <> 'background' AND s.held_up_ns IS NOT NULL
                  AND least(s.held_up_from_ns + s.held_up_ns, $1 + $2) - greatest(s.held_up_from_ns, $1) >= $3
                QUALIFY row_number() OVER (PARTITION BY r.span_id ORDER BY s.held_up_ns DESC) = 1
                ORDER BY s.held_up_ns DESC, r.start_ns LIMIT $4""";
        return database.list(Request.class, sql, startNs, lengthNs, LEAST_WAIT_NS, MAX_HELD_UP, boot);
    }
}
