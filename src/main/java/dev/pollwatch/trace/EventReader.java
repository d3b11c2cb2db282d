package dev.pollwatch.trace;

import java.util.List;
import java.util.function.Function;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads the events of one schema into its {@link Field}s. A collector asks for fields by name, so their order, width
 * and number may differ from release to release.
 */
final class EventReader {
    final Schema schema;

    /** Which of {@link HotEvents}' readers knows this layout, if any. */
    final int fastPath;

    /** Its collector, if {@link HotSpans} knows its layout. */
    final @Nullable SpanCollector hotSpan;

    /** Whether its events are among the frequent ones, and in a layout that no fast path knows. */
    final boolean missesFastPath;

    final Annotations annotations;
    final EventCollector collector;
    final EventCollector.Category category;

    // What the scan met, for the counts by name and for fallback telemetry.
    long events;
    long slowBytes;
    long slowTimeNs;

    private final Field[] fields;

    EventReader(Schema schema, Annotations annotations, Function<EventReader, EventCollector> collectors) {
        this.schema = schema;
        this.annotations = annotations;
        this.fastPath = HotEvents.fastPath(schema);
        this.fields = new Field[schema.fields().size()];
        for (int i = 0; i < fields.length; i++) {
            Schema.Field field = schema.fields().get(i);
            fields[i] = new Field(field.name(), field.type(), annotations.of(i));
        }
        this.collector = collectors.apply(this);
        this.category = collector.category();
        this.hotSpan = collector instanceof SpanCollector span && HotSpans.knows(schema, span.kind) ? span : null;
        this.missesFastPath = HotEvents.misses(schema) || (collector instanceof SpanCollector && hotSpan == null);
    }

    /** Reads one event's values. They stay in the fields until the next. */
    void read(Cursor in) {
        for (Field field : fields) {
            field.read(in);
        }
    }

    List<Field> fields() {
        return List.of(fields);
    }

    Field integer(String name) {
        return named(name, FieldType::isInteger);
    }

    Field text(String name) {
        return named(name, FieldType::isText);
    }

    Field stack(String name) {
        return named(name, FieldType::isStack);
    }

    Field stringMap(String name) {
        return named(name, type -> FieldType.base(type) == FieldType.STRING_MAP);
    }

    /** A field that the schema lacks, or has in a type that cannot serve, is never set. */
    private Field named(String name, IntPredicate usable) {
        for (Field field : fields) {
            if (field.name.equals(name) && usable.test(field.type)) {
                return field;
            }
        }
        return Field.MISSING;
    }
}
