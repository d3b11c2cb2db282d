package dev.pollwatch.trace;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Takes the enters or the exits of one callsite of {@code tracing} or of dial9's own spans. */
final class SpanCollector implements EventCollector {
    /** {@code SpanEnter:TARGET::NAME:FILE:LINE}, or {@code SpanEnter__TYPE} for a derived event. */
    private static final Pattern SCHEMA_NAME =
            Pattern.compile("Span(Enter|Exit)(?::|__)(.*?)(?:(?<!:):(?!:).*)?", Pattern.DOTALL);

    private final AppEventBuffer out;
    private final int kind;
    private final Field id;
    private final Field owner;

    /** An enter's explicit parent, or an exit's active time. */
    private final Field value;

    private final SpanLabels.OfSchema labels;

    private SpanCollector(boolean enters, String path, EventReader reader, Scan scan) {
        Field task = reader.integer("dial9.tokio.task_id");
        Field name = reader.text("span_name");
        out = scan.appEvents;
        id = reader.integer("span_id");
        owner = task.exists() ? task : reader.integer("worker_id");
        value = reader.integer(enters ? "parent_span_id" : "active_ns");
        kind = (enters ? AppEvents.SPAN_ENTER : AppEvents.SPAN_EXIT)
                | (task.exists() || !owner.exists() ? 0 : AppEvents.BY_WORKER);
        List<Field> own = List.of(id, owner, value, name);
        int split = path.lastIndexOf("::");
        labels = scan.spanLabels.bind(
                SpanLabel.TRACING,
                split < 0 ? path : path.substring(split + 2),
                split < 0 ? null : path.substring(0, split),
                name,
                reader.fields().stream().filter(field -> !own.contains(field)).toList());
    }

    /** The collector for any schema that belongs to a span, or else {@link #IGNORE}. */
    static EventCollector of(EventReader reader, Scan scan) {
        String schema = reader.schema.name();
        Matcher parts = SCHEMA_NAME.matcher(schema);
        if (parts.matches()) {
            return new SpanCollector(parts.group(1).equals("Enter"), parts.group(2), reader, scan);
        } else if (schema.equals("SpanCloseEvent") || schema.startsWith("SpanClose__")) {
            return closes(reader.integer("span_id"), scan.appEvents);
        }
        return SingleEventCollector.of(reader, scan);
    }

    @Override
    public boolean collect(long timeNs) {
        if (id.value() == 0) {
            return false;
        }
        boolean exits = (kind & ~AppEvents.BY_WORKER) == AppEvents.SPAN_EXIT;
        out.inOrder()
                .add(
                        timeNs,
                        owner.isSet() ? kind : kind & ~AppEvents.BY_WORKER,
                        id.value(),
                        owner.value(),
                        exits ? value.amount() : value.value(),
                        labels.current());
        return true;
    }

    private static EventCollector closes(Field id, AppEventBuffer out) {
        return timeNs -> {
            if (id.value() != 0) {
                out.inOrder().add(timeNs, AppEvents.SPAN_CLOSE, id.value(), 0, 0, null);
            }
            return id.value() != 0;
        };
    }
}
