package dev.pollwatch.store.parquet;

import dev.pollwatch.rebuild.requests.Span;
import dev.pollwatch.rebuild.requests.SpanRows;
import dev.pollwatch.store.table.Partition;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes spans into a {@code spans} file. */
public final class SpanColumns {
    /** So that a page can end before attributes make it large. */
    private static final int ROWS_AT_ONCE = 512;

    private static final int HAS_PARENT = 1;
    private static final int HAS_TASK = 2;
    private static final int HAS_START_DELAY = 4;
    private static final int HAS_ACTIVE_TIME = 8;

    private final List<Span> spans;
    private final ColumnarFile file;
    private final int[] known;

    private SpanColumns(List<Span> spans, ColumnarFile file) {
        this.spans = spans;
        this.file = file;
        this.known = new int[spans.size()];
        for (int row = 0; row < known.length; row++) {
            Span span = spans.get(row);
            known[row] = (span.isRequest() ? 0 : HAS_PARENT)
                    | (span.taskId() == 0 ? 0 : HAS_TASK)
                    | (span.startDelayNs() == Span.NONE ? 0 : HAS_START_DELAY)
                    | (span.activeNs() == Span.NONE ? 0 : HAS_ACTIVE_TIME);
        }
    }

    public static Partition partition(SpanRows rows) {
        return Partition.of(rows.process().service(), rows.spans().get(0).startWallNs());
    }

    public static List<SpanRows> byPartition(SpanRows rows) {
        long hour = hourOf(rows.spans().get(0));
        if (rows.spans().stream().allMatch(span -> hourOf(span) == hour)) {
            return List.of(rows);
        }
        return rows.spans().stream().collect(Collectors.groupingBy(SpanColumns::hourOf)).values().stream()
                .map(spans -> new SpanRows(rows.process(), spans))
                .toList();
    }

    public static void write(SpanRows rows, ColumnarFile file) throws IOException {
        for (int from = 0; from < rows.spans().size(); from += ROWS_AT_ONCE) {
            List<Span> some = List.copyOf(rows.spans()
                    .subList(from, Math.min(from + ROWS_AT_ONCE, rows.spans().size())));
            file.column("host").repeat(rows.process().host(), some.size());
            file.column("boot_id").repeat(rows.process().bootId(), some.size());
            new SpanColumns(some, file).addColumns();
            file.endRows(some.size());
        }
    }

    private static long hourOf(Span span) {
        return Math.floorDiv(span.startWallNs(), Partition.HOUR_NS);
    }

    private void addColumns() {
        numbers("span_id", Span::id);
        numbersWhere("parent_id", HAS_PARENT, Span::parentId);
        numbers("request_id", Span::requestId);
        texts("kind", span -> span.label().kind());
        texts("name", Span::name);
        texts("parent_name", Span::parentName);
        texts("request_name", Span::requestName);
        texts("target", span -> span.label().target());
        texts("route", Span::route);
        numbersWhere("task_id", HAS_TASK, Span::taskId);
        numbers("start_ns", Span::startWallNs);
        numbers("end_ns", span -> span.startWallNs() + span.elapsedNs());
        numbers("elapsed_ns", Span::elapsedNs);
        numbers("running_ns", Span::runningNs);
        numbers("delay_ns", Span::delayNs);
        numbers("waiting_ns", Span::waitingNs);
        numbers("unknown_ns", Span::unknownNs);
        numbersWhere("start_delay_ns", HAS_START_DELAY, Span::startDelayNs);
        numbersWhere("active_ns", HAS_ACTIVE_TIME, Span::activeNs);
        numbers("start_proven", span -> span.startProven() ? 1 : 0);
        TextMapChunk attributes = file.map("attributes");
        spans.forEach(span -> attributes.add(span.label().keys(), span.label().values()));
        numbers("clock_offset_ns", Span::offsetNs);
    }

    private void numbers(String column, ToLongFunction<Span> valueOf) {
        file.column(column).add(values(valueOf), known.length);
    }

    private void numbersWhere(String column, int flag, ToLongFunction<Span> valueOf) {
        file.column(column).addWhere(values(valueOf), known, flag, known.length);
    }

    private void texts(String column, Function<Span, @Nullable String> textOf) {
        file.column(column).addTexts(known.length, row -> textOf.apply(spans.get(row)));
    }

    private long[] values(ToLongFunction<Span> valueOf) {
        long[] work = file.scratch(known.length);
        for (int row = 0; row < known.length; row++) {
            work[row] = valueOf.applyAsLong(spans.get(row));
        }
        return work;
    }
}
