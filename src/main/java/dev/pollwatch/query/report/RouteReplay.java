package dev.pollwatch.query.report;

import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.diagnose.requests.ProcessRoutes;
import dev.pollwatch.diagnose.requests.RouteMinute;
import dev.pollwatch.diagnose.requests.ServiceRoutes;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Stats;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Window;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Judges routes from the tables where no job could: in those of release 0.2, and across a break in a service's data,
 * where a run may have begun that knew nothing of earlier ones. It looks back before the scope, and runs the job's own
 * judges.
 */
final class RouteReplay implements ProcessRoutes.Output {
    private static final long LOOK_BACK_NS = Duration.ofHours(3).toNanos();

    /** How many rows it reads of the scope, and again of the time before. Beyond that it takes a sample. */
    private static final long MOST_ROWS = 100_000;

    private static final int LEAST_WINDOWS = 60;

    /** The services that have such tables, or a process that was read in parts, or began when no other ran. */
    private static final String UNJUDGED = """
            SELECT service, list_distinct(flatten(coalesce(list(ignored_routes) FILTER (ignored_routes IS NOT NULL), []))) AS ignored_routes
            FROM (
              SELECT *, row_number() OVER (PARTITION BY service, host, boot_id ORDER BY start_ns) = 1
                AND start_ns > max(end_ns) OVER (PARTITION BY service ORDER BY start_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS after_gap
              FROM segments WHERE end_ns IS NOT NULL)
            GROUP BY service
            HAVING bool_or(long_poll_ns IS NULL OR after_gap)
              OR service IN (SELECT service FROM findings WHERE kind = 'incomplete_data' AND cause IN ('seam', 'missing'))""";

    private static final String WINDOWS = """
            WITH judged AS NOT MATERIALIZED (FROM (%1$s) WHERE service = $1),
            hosts AS (
              SELECT host FROM (SELECT host, count(*) / count(DISTINCT window_start_ns) AS n FROM judged GROUP BY host)
              QUALIFY sum(n) OVER (ORDER BY hash(host), host) - n <= %2$s / %3$s
            ), windows AS (
              SELECT window_start_ns
              FROM (SELECT window_start_ns, count(*) AS n FROM judged SEMI JOIN hosts USING (host) GROUP BY ALL)
              WINDOW side AS (PARTITION BY window_start_ns >= $2)
              QUALIFY (row_number() OVER (side ORDER BY window_start_ns) - 1) %% ceil(sum(n) OVER side / %2$s)::bigint = 0)
            SELECT * REPLACE (if(role = 'request', elapsed_histogram, map()) AS elapsed_histogram)
            FROM judged SEMI JOIN hosts USING (host) SEMI JOIN windows USING (window_start_ns)
            LEFT JOIN (
              SELECT host, boot_id, window_start_ns, max(busy_ns) AS busy_ns FROM raw_worker_windows WHERE service = $1 GROUP BY ALL
            ) USING (host, boot_id, window_start_ns)
            ORDER BY window_start_ns, host, boot_id""";

    /** The tables show requests that hung as slow ones, in the minute after. */
    private static final String STORED = """
            SELECT service, kind, subject, max(end_ns) AS end_ns FROM (
              SELECT service, kind, subject, if(ending = 'new_normal', ?, end_ns) AS end_ns FROM findings WHERE onset_ns IS NOT NULL
              UNION ALL
              SELECT service, 'route_slower', subject, end_ns + 60e9::bigint FROM findings WHERE kind = 'requests_hung')
            GROUP BY ALL""";

    private final Thresholds thresholds;
    private final Consumer<Finding> out;
    private final ServiceRoutes service;
    private final Map<ProcessId, ProcessRoutes> processes = new LinkedHashMap<>();
    private final Map<ProcessId, Window> open = new LinkedHashMap<>();
    private long windowStartNs;

    private record Unjudged(String service, List<String> ignoredRoutes) {}

    /** Up to when the job has spoken of some trouble. */
    private record Stored(String service, String kind, String subject, long endNs) {}

    private record Spans(
            String service,
            String host,
            String bootId,
            long windowStartNs,
            long windowNs,
            String name,
            @Nullable String parentName,
            String requestName,
            @Nullable String route,
            String role,
            @Nullable String method,
            long spans,
            long runningNs,
            long delayNs,
            long waitingNs,
            long unknownNs,
            @Nullable Long failures,
            @Nullable Long withStatus,
            Map<?, Long> elapsedHistogram,
            @Nullable Long busyNs) {}

    private RouteReplay(Thresholds thresholds, Consumer<Finding> out) {
        this.thresholds = thresholds;
        this.out = out;
        this.service = new ServiceRoutes(name -> thresholds);
    }

    /** Gives the findings in a database's scope that come after all that the job stored about their route. */
    static void find(Database database, Consumer<Finding> out) {
        Scope scope = database.scope();
        long fromNs = scope.hasFrom() ? scope.fromNs() - LOOK_BACK_NS : scope.fromNs();
        try (Database wider =
                database.reopen(new Scope(scope.services(), scope.hosts(), fromNs, scope.toNs(), scope.routes()))) {
            wider.attach(Table.SEGMENTS, Table.FINDINGS);
            List<Unjudged> services = wider.list(Unjudged.class, UNJUDGED);
            if (services.isEmpty()) {
                return;
            }
            Map<List<String>, Long> storedUntilNs = new HashMap<>();
            wider.forEach(
                    Stored.class,
                    one -> storedUntilNs.put(List.of(one.service, one.kind, one.subject), one.endNs),
                    STORED,
                    Long.MAX_VALUE);
            Predicate<Finding> isNews = one -> one.cases().endNs() >= scope.fromNs()
                    && one.cases().startNs()
                            >= storedUntilNs.getOrDefault(
                                    List.of(one.process().service(), one.kind().name(), one.subject()), Long.MIN_VALUE);
            wider.attach(Table.SPAN_WINDOWS, Table.WORKER_WINDOWS);
            String sql = WINDOWS.formatted(StoredSpans.judged(wider), MOST_ROWS, LEAST_WINDOWS);
            for (Unjudged one : services) {
                RouteReplay replay = new RouteReplay(
                        new Thresholds(Map.of(), List.of(), List.of(), one.ignoredRoutes),
                        finding -> Optional.of(finding).filter(isNews).ifPresent(out));
                wider.forEach(Spans.class, replay::add, sql, one.service, scope.fromNs());
                replay.end();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void finding(Finding finding) {
        out.accept(finding);
    }

    @Override
    public void minute(RouteMinute minute) {
        service.add(minute);
    }

    private void add(Spans row) {
        if (row.windowStartNs != windowStartNs) {
            judge();
            windowStartNs = row.windowStartNs;
        }
        Window window = open.computeIfAbsent(
                new ProcessId(row.service, row.host, row.bootId), first -> new Window(row.windowStartNs, row.windowNs));
        // What a process lacks the figures for cannot be shown to have had time to spare.
        window.stats(Subject.worker(0, null))
                .raise(Measure.BUSY_NS, Objects.requireNonNullElse(row.busyNs, row.windowNs));
        Stats stats = window.stats(Subject.labelled(
                Subject.Type.SPAN, "", row.name, row.parentName, row.requestName, row.route, row.role, row.method));
        stats.add(Measure.SPANS, row.spans);
        stats.add(Measure.RUNNING_NS, row.runningNs);
        stats.add(Measure.DELAY_NS, row.delayNs);
        stats.add(Measure.WAITING_NS, row.waitingNs);
        stats.add(Measure.UNKNOWN_NS, row.unknownNs);
        stats.add(Measure.FAILURES, Objects.requireNonNullElse(row.failures, 0L));
        stats.add(Measure.WITH_STATUS, Objects.requireNonNullElse(row.withStatus, 0L));
        row.elapsedHistogram.forEach((ns, count) -> stats.durations().add(Long.parseLong(ns.toString()), count));
    }

    private void judge() {
        open.forEach((process, window) -> {
            ProcessRoutes routes = processes.computeIfAbsent(process, unseen -> new ProcessRoutes());
            routes.add(window, process, thresholds, this);
            routes.judge(window.endNs(), process, thresholds, this);
        });
        open.clear();
    }

    private void end() {
        judge();
        processes.values().forEach(routes -> routes.flush(this));
        service.judgeAll(out);
    }
}
