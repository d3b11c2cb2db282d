package dev.pollwatch.support;

import static dev.pollwatch.support.TraceWriter.field;
import static dev.pollwatch.support.TraceWriter.varint;

import dev.pollwatch.support.TraceWriter.Value;
import dev.pollwatch.trace.FieldType;
import java.util.ArrayList;
import java.util.List;

/** Adds span events to a trace, laid out as dial9 0.5 writes them. Attributes are keys and values in turn. */
public final class SpanEvents {
    private static final int OPTIONAL_VARINT = FieldType.VARINT | FieldType.OPTIONAL;

    private SpanEvents() {}

    /** A task or a parent of 0 is left unset. */
    public static void enter(
            TraceWriter trace, long timeNs, long task, long span, long parent, String name, String... attributes) {
        List<Value> fields = fields(task, span, name, attributes);
        fields.add(2, field("parent_span_id", OPTIONAL_VARINT, parent == 0 ? null : parent));
        trace.event("SpanEnter:shop::routes::" + name + ":src/routes.rs:7", timeNs, fields.toArray(Value[]::new));
    }

    public static void exit(TraceWriter trace, long timeNs, long task, long span, String name, String... attributes) {
        trace.event(
                "SpanExit:shop::routes::" + name + ":src/routes.rs:7",
                timeNs,
                fields(task, span, name, attributes).toArray(Value[]::new));
    }

    public static void close(TraceWriter trace, long timeNs, long span) {
        trace.event("SpanCloseEvent", timeNs, varint("span_id", span));
    }

    /** A span that is entered once. */
    public static void whole(
            TraceWriter trace, long startNs, long endNs, long task, long span, String name, String... attributes) {
        enter(trace, startNs, task, span, 0, name, attributes);
        exit(trace, endNs, task, span, name, attributes);
        close(trace, endNs, span);
    }

    public static void metrique(TraceWriter trace, long startNs, long endNs, long task, String operation) {
        trace.annotate("metrique:Request", 0, "dial9.role", "tokio.task_id")
                .annotate("metrique:Request", 1, "dial9.role", "span.duration")
                .annotate("metrique:Request", 1, "dial9.span.type", "metrique")
                .annotate("metrique:Request", 2, "dial9.role", "span.name")
                .event(
                        "metrique:Request",
                        endNs,
                        field("dial9.tokio.task_id", OPTIONAL_VARINT, task == 0 ? null : task),
                        varint("dial9.span.duration_ns", endNs - startNs),
                        field("Operation", FieldType.POOLED_STRING, operation));
    }

    private static List<Value> fields(long task, long span, String name, String... attributes) {
        List<Value> fields = new ArrayList<>(List.of(
                field("dial9.tokio.task_id", OPTIONAL_VARINT, task == 0 ? null : task),
                varint("span_id", span),
                field("span_name", FieldType.POOLED_STRING, name)));
        for (int i = 0; i < attributes.length; i += 2) {
            fields.add(field(attributes[i], FieldType.POOLED_STRING | FieldType.OPTIONAL, attributes[i + 1]));
        }
        return fields;
    }
}
