package dev.pollwatch.query;

import dev.pollwatch.segment.Scope;
import dev.pollwatch.table.Partition;
import dev.pollwatch.table.Table;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a {@link Scope} means for each table: which files to open, and which rows to keep. */
public final class ScopeFilter {
    private ScopeFilter() {}

    /** Whether a partition can hold rows in the scope. */
    static boolean mayMatch(Table table, Partition partition, Scope scope) {
        // A row is filed under one of its times, and may reach into other hours. A stack is only
        // written once a day.
        long slackHours =
                switch (table) {
                    case STACKS, SEGMENTS, FINDINGS -> 24;
                    case POLLS,
                            SPANS,
                            SPAWN_WINDOWS,
                            WORKER_WINDOWS,
                            RUNTIME_WINDOWS,
                            STACK_WINDOWS,
                            SPAN_WINDOWS,
                            PROCESS_WINDOWS,
                            HEAP_WINDOWS,
                            WAIT_WINDOWS ->
                            1;
                    case SAMPLES, DECODER_FALLBACKS -> 0;
                };
        long hour = partition.hoursSinceEpoch();
        return scope.hasService(partition.service())
                && hour + slackHours >= Math.floorDiv(scope.fromNs(), Partition.HOUR_NS)
                && hour - slackHours <= Math.floorDiv(scope.toNs() - 1, Partition.HOUR_NS);
    }

    /** The condition on a table's rows. One that overlaps the range of time is kept whole. */
    public static String condition(Table table, Scope scope) {
        List<String> conditions = new ArrayList<>();
        if (!scope.hosts().isEmpty() && table.has("host")) {
            conditions.add(Sql.in("host", scope.hosts()));
        }
        if (!scope.routes().isEmpty() && table.has("route")) {
            String routed =
                    Sql.in(
                            table.has("request_name") ? "coalesce(route, request_name)" : "route",
                            scope.routes());
            // A finding with no route, such as a pause, bears on all of them.
            conditions.add(table == Table.FINDINGS ? "coalesce(" + routed + ", true)" : routed);
        }
        Extent extent = extent(table);
        if (extent != null && scope.hasFrom()) {
            conditions.add(extent.last() + " >= " + scope.fromNs());
        }
        if (extent != null && scope.hasTo()) {
            conditions.add(extent.first() + " < " + scope.toNs());
        }
        return Sql.all(conditions);
    }

    /** The first and last nanosecond that a row is about. */
    private record Extent(String first, String last) {}

    private static @Nullable Extent extent(Table table) {
        String hour = "(epoch_ns(\"date\") + \"hour\" * " + Partition.HOUR_NS + ")";
        return switch (table) {
            case POLLS, SPANS, FINDINGS -> new Extent("start_ns", "end_ns");
            case SAMPLES -> new Extent("timestamp_ns", "timestamp_ns");
            case SPAWN_WINDOWS,
                    WORKER_WINDOWS,
                    RUNTIME_WINDOWS,
                    STACK_WINDOWS,
                    SPAN_WINDOWS,
                    PROCESS_WINDOWS,
                    HEAP_WINDOWS,
                    WAIT_WINDOWS ->
                    new Extent("window_start_ns", "window_start_ns + window_ns - 1");
            // A missing or unreadable segment has no times, and must not vanish for that.
            case SEGMENTS ->
                    new Extent(
                            "coalesce(start_ns, " + hour + ")",
                            "coalesce(end_ns, " + hour + " + " + (Partition.HOUR_NS - 1) + ")");
            case STACKS, DECODER_FALLBACKS -> null;
        };
    }
}
