package dev.pollwatch.trace;

import dev.pollwatch.trace.span.Callsite;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Takes the enters or the exits of one callsite of {@code tracing} or of dial9's own spans, or their closes. */
final class SpanCollector implements EventCollector {
    /** {@code SpanEnter:TARGET::NAME:FILE:LINE}, or {@code SpanEnter__TYPE} for a derived event. */
    private static final Pattern SCHEMA_NAME =
            Pattern.compile("Span(Enter|Exit)(?::|__)(.*?)(?:(?<!:):(?!:).*)?", Pattern.DOTALL);

    final int kind;

    /** Null for closes. */
    final SpanLabels.@Nullable OfSchema labels;

    private final Scan scan;
    private final Field id;
    private final Field owner;
    private final boolean ownerIsWorker;

    /** An enter's explicit parent, or an exit's active time. */
    private final Field value;

    private SpanCollector(int kind, String path, EventReader reader, Scan scan) {
        Field task = reader.integer("dial9.tokio.task_id");
        Field name = reader.text("span_name");
        this.kind = kind;
        this.scan = scan;
        id = reader.integer("span_id");
        owner = task.exists() ? task : reader.integer("worker_id");
        ownerIsWorker = !task.exists();
        value = reader.integer(kind == AppEvents.SPAN_ENTER ? "parent_span_id" : "active_ns");
        List<Field> own = List.of(id, owner, value, name);
        int split = path.lastIndexOf("::");
        Callsite place = new Callsite(
                Callsite.TRACING,
                split < 0 ? path : path.substring(split + 2),
                split < 0 ? null : path.substring(0, split),
                Callsite.Nature.PLAIN);
        labels = kind == AppEvents.SPAN_CLOSE
                ? null
                : scan.spanLabels.bind(
                        place,
                        name,
                        reader.fields().stream()
                                .filter(field -> !own.contains(field))
                                .toList());
    }

    /** The collector for any schema that belongs to a span, or else {@link #IGNORE}. */
    static EventCollector of(EventReader reader, Scan scan) {
        String schema = reader.schema.name();
        Matcher parts = SCHEMA_NAME.matcher(schema);
        if (parts.matches()) {
            int kind = parts.group(1).equals("Enter") ? AppEvents.SPAN_ENTER : AppEvents.SPAN_EXIT;
            return new SpanCollector(kind, parts.group(2), reader, scan);
        } else if (schema.equals("SpanCloseEvent") || schema.startsWith("SpanClose__")) {
            return new SpanCollector(AppEvents.SPAN_CLOSE, "", reader, scan);
        }
        return SingleEventCollector.of(reader, scan);
    }

    @Override
    public boolean collect(long timeNs) {
        if (id.value() == 0) {
            return false;
        }
        int by = ownerIsWorker && owner.isSet() ? AppEvents.BY_WORKER : 0;
        long head = AppEvents.head(kind | by, labels == null ? AppEvents.NO_DETAIL : labels.current(), scan.thread);
        scan.appEvents
                .inOrder()
                .add(
                        timeNs,
                        head,
                        id.value(),
                        owner.value(),
                        kind == AppEvents.SPAN_EXIT ? value.amount() : value.value());
        return true;
    }
}
