package dev.pollwatch.store.table;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.diagnose.evidence.HeldPolls;
import dev.pollwatch.diagnose.rule.NearMiss;
import dev.pollwatch.diagnose.verdict.Sums;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.ingest.segment.Segment;
import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.ingest.segment.SegmentKey;
import dev.pollwatch.summary.Lookup;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Stats;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Window;
import dev.pollwatch.trace.FallbackTelemetry;
import dev.pollwatch.trace.Samples;
import dev.pollwatch.trace.TraceFacts;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes the rows of the small tables. */
public final class Rows {

    /** The columns of each window table that are measures of the same name. */
    private static final Map<Table, List<MeasureColumn>> MEASURES = new EnumMap<>(Table.class);

    static {
        for (Table table : List.of(
                Table.SPAWN_WINDOWS,
                Table.WORKER_WINDOWS,
                Table.RUNTIME_WINDOWS,
                Table.STACK_WINDOWS,
                Table.SPAN_WINDOWS,
                Table.OPEN_REQUESTS,
                Table.PROCESS_WINDOWS,
                Table.HEAP_WINDOWS,
                Table.WAIT_WINDOWS,
                Table.WAIT_EDGES)) {
            MEASURES.put(
                    table,
                    table.columns().stream()
                            .filter(column -> column.merge() != Column.Merge.KEY && column.type() == ColumnType.INT64)
                            .map(column -> new MeasureColumn(
                                    table.position(column.name()),
                                    Measure.valueOf(column.name().toUpperCase(Locale.ROOT))))
                            .toList());
        }
    }

    private record MeasureColumn(int position, Measure measure) {}

    private Rows() {}

    public static Row segment(SegmentFate fate, Settings settings) {
        Segment segment = fate.segment();
        SegmentFate.Content content = fate.content();
        Row row = about(Table.SEGMENTS, segment.process(), fate.filedAtNs())
                .set("key", segment.key())
                .set("segment_index", segment.index() == SegmentKey.NONE ? null : segment.index())
                .set("status", fate.status().toString())
                .set("problem", fate.problem())
                .set("size_bytes", segment.file() == null ? null : segment.sizeBytes())
                .set("start_ns", fate.startWallNs())
                .set("end_ns", fate.endWallNs())
                .set("detail", settings.detail().toString())
                .set(
                        "long_poll_ns",
                        settings.thresholds(segment.process().service()).whole(HeldPolls.LONG_POLL))
                .set(
                        "ignored_routes",
                        orNull(settings.thresholds(segment.process().service()).ignoredRoutes()))
                .set("earlier_events", fate.earlierEvents() == 0 ? null : fate.earlierEvents())
                .set("opened_mono_ns", segment.openedNs() == TraceFacts.NO_TIME ? null : segment.openedNs())
                .set("metadata", content == null ? Map.of() : content.metadata())
                .set("anomalies", fate.anomalies().byName());
        if (content != null) {
            row.set("inflated_bytes", content.inflatedBytes())
                    .set("events", content.events())
                    .set("cpu_samples", content.cpuSamples())
                    .set("complete", content.complete())
                    .set("clock_source", content.clock().source().toString())
                    .set("clock_offset_ns", content.clock().offsetNs())
                    .set("attributes_listed", orNull(content.attributesListed()))
                    .set("attributes_left_out", orNull(content.attributesLeftOut()));
        }
        return row;
    }

    private static @Nullable List<String> orNull(List<String> keys) {
        return keys.isEmpty() ? null : keys;
    }

    public static Row nearMiss(ProcessId process, NearMiss miss) {
        return about(Table.NEAR_MISSES, process, miss.endNs())
                .set("rule", miss.rule())
                .set("subject", miss.subject())
                .set("start_ns", miss.startNs())
                .set("end_ns", miss.endNs())
                .set("closeness", miss.closeness())
                .set("evidence", miss.evidence());
    }

    /** What an assessment needs of a row, which for many is nothing. */
    public static List<Sums> sums(Row row) {
        return switch (row.table()) {
            case SEGMENTS -> List.of(row.as(Sums.Segments.class), row.as(Sums.Anomalies.class));
            case SPAWN_WINDOWS -> List.of(row.as(Sums.Polls.class));
            case WORKER_WINDOWS -> List.of(row.as(Sums.Workers.class));
            case STACK_WINDOWS -> List.of(row.as(Sums.Samples.class));
            case WAIT_WINDOWS -> List.of(row.as(Sums.Awaits.class));
            case SPAN_WINDOWS -> List.of(row.as(Sums.Spans.class), row.as(Sums.Latencies.class));
            case OPEN_REQUESTS -> row.number("unfinished") > 0 ? List.of(row.as(Sums.Open.class)) : List.of();
            default -> List.of();
        };
    }

    /** The rows of a window that have a say in an assessment, with those of all stacks added up. */
    public static void assessed(ProcessId process, Window window, Consumer<Row> out) {
        Window sums = new Window(window.startNs(), window.lengthNs());
        Lookup lookup = new Lookup();
        window.subjects().forEach((subject, stats) -> {
            switch (subject.type()) {
                case STACK ->
                    lookup.sampled("", Objects.requireNonNull(subject.stack()).onCpu(), false, false, null)
                            .label(null)
                            .in(sums)
                            .merge(stats);
                case WAIT ->
                    lookup.of(Subject.Type.WAIT)
                            .label("")
                            .label(subject.label(1))
                            .label(subject.label(2))
                            .label(subject.label(3))
                            .label(subject.label(4))
                            .label(subject.label(5))
                            .in(sums)
                            .merge(stats);
                case LOCATION, WORKER, SPAN, OPEN -> sums.subjects().put(subject, stats);
                case PROCESS, RUNTIME, HEAP, EDGE, TURNS -> {}
            }
        });
        window(process, sums, row -> out.accept(row.table() == Table.SPAN_WINDOWS ? row : row.scalars()));
    }

    /** A row for each of the window's subjects about which something was measured. */
    public static void window(ProcessId process, Window window, Consumer<Row> out) {
        window.subjects().forEach((subject, stats) -> {
            Row row = subjectRow(process, window.startNs(), subject, stats)
                    .set("window_start_ns", window.startNs())
                    .set("window_ns", window.lengthNs());
            for (int i = 0; i < subject.type().labels().size(); i++) {
                row.set(subject.type().labels().get(i), subject.label(i));
            }
            boolean measured = false;
            for (MeasureColumn column : MEASURES.getOrDefault(row.table(), List.of())) {
                Long value = stats.value(column.measure);
                row.set(column.position, value);
                measured |= value != null;
            }
            if (measured) {
                out.accept(row);
            }
        });
    }

    /** What tells a stack's row from the others that should be kept. */
    public static String stackIdentity(Row stack) {
        return stack.get("stack_id")
                + "/"
                + stack.partition().hoursSinceEpoch() / 24
                + "/"
                + stack.partition().service();
    }

    /** The day, since the epoch, in a {@link #stackIdentity}. */
    public static long stackDay(String identity) {
        return Long.parseLong(identity.split("/", 3)[1]);
    }

    public static Row fallback(FallbackTelemetry.Cell cell, boolean detailed, SegmentFate segment) {
        Row row = new Row(
                        Table.DECODER_FALLBACKS,
                        Partition.of(segment.segment().process().service(), segment.filedAtNs()))
                .set("wanted", cell.wanted())
                .set("fallback", cell.fallback())
                .set("hardware", cell.hardware())
                .set("occurrences", cell.occurrences());
        return detailed
                ? row.set("bytes", cell.bytes())
                        .set("time_ns", cell.timeNs())
                        .set("example_segment", segment.segment().key())
                : row;
    }

    private static Row subjectRow(ProcessId process, long wallNs, Subject subject, Stats stats) {
        return switch (subject.type()) {
            case LOCATION ->
                about(Table.SPAWN_WINDOWS, process, wallNs)
                        .set("spawn_loc", subject.name())
                        .set("duration_histogram", stats.durations().buckets())
                        .set("delay_histogram", stats.delays().buckets());
            case WORKER ->
                about(Table.WORKER_WINDOWS, process, wallNs)
                        .set("worker_id", subject.worker())
                        .set("runtime", subject.name());
            case RUNTIME -> about(Table.RUNTIME_WINDOWS, process, wallNs).set("runtime", subject.name());
            case STACK -> {
                Subject.Stack stack = Objects.requireNonNull(subject.stack());
                yield about(Table.STACK_WINDOWS, process, wallNs)
                        .set("stack_id", stack.id())
                        .set("source", Samples.source(stack.onCpu()))
                        .set("spawn_loc", subject.name())
                        .set("on_worker", stack.onWorker())
                        .set("in_poll", stack.inPoll());
            }
            case PROCESS -> about(Table.PROCESS_WINDOWS, process, wallNs);
            case SPAN ->
                about(Table.SPAN_WINDOWS, process, wallNs)
                        .set("elapsed_histogram", stats.durations().buckets());
            case OPEN -> about(Table.OPEN_REQUESTS, process, wallNs);
            case HEAP -> about(Table.HEAP_WINDOWS, process, wallNs);
            case WAIT -> about(Table.WAIT_WINDOWS, process, wallNs);
            case EDGE -> about(Table.WAIT_EDGES, process, wallNs);
            case TURNS -> throw new IllegalArgumentException("turns have no table");
        };
    }

    static Row about(Table table, ProcessId process, long wallNs) {
        return new Row(table, Partition.of(process.service(), wallNs))
                .set("host", process.host())
                .set("boot_id", process.bootId());
    }
}
