package dev.pollwatch.trace;

import dev.pollwatch.trace.span.Callsite;
import java.util.function.IntPredicate;

/** Takes events that annotations declare to be whole spans, such as metrique's. Their time is the span's end. */
final class SingleEventCollector implements EventCollector {
    private static final String ROLE = "dial9.role";

    private final Scan scan;
    private final Field timing;
    private final boolean timingIsStart;
    private final long unitNs;
    private final Field task;
    private final Field worker;
    private final Field thread;
    private final SpanLabels.OfSchema labels;

    private SingleEventCollector(Field timing, EventReader reader, Scan scan) {
        this.scan = scan;
        this.timing = timing;
        timingIsStart = timing.annotation(ROLE).equals("span.start");
        String unit = timing.annotation("unit");
        unitNs = switch (unit.isEmpty() ? timing.annotation("metrique.unit") : unit) {
            case "", "ns" -> 1;
            case "us" -> 1_000;
            case "ms" -> 1_000_000;
            case "s" -> 1_000_000_000;
            default -> 0;
        };
        task = withRole(reader, "tokio.task_id", FieldType::isInteger);
        worker = withRole(reader, "tokio.worker_id", FieldType::isInteger);
        thread = withRole(reader, "thread_id", FieldType::isInteger);
        Field name = withRole(reader, "span.name", FieldType::isText);
        String kind = timing.annotation("dial9.span.type");
        labels = scan.spanLabels.bind(
                new Callsite(kind.isEmpty() ? "single-event" : kind, reader.schema.name(), null, Callsite.Nature.PLAIN),
                name,
                reader.fields().stream()
                        .filter(field -> field == name || field.annotation(ROLE).isEmpty())
                        .toList());
    }

    /** {@link #IGNORE} unless a field says when the span began. */
    static EventCollector of(EventReader reader, Scan scan) {
        Field start = withRole(reader, "span.start", FieldType::isInteger);
        Field timing = start.exists() ? start : withRole(reader, "span.duration", FieldType::isInteger);
        return timing.exists() ? new SingleEventCollector(timing, reader, scan) : IGNORE;
    }

    @Override
    public boolean collect(long endNs) {
        long amount = timing.amount();
        if (amount == EventBlock.ABSENT || unitNs == 0 || amount > endNs / unitNs) {
            return false;
        }
        long startNs = timingIsStart ? amount * unitNs : endNs - amount * unitNs;
        if (endNs - startNs > Scan.MAX_SPREAD_NS) {
            return false;
        }
        // Only has to differ from the ids of the spans that are open at the same time.
        long id = endNs * 0x9E3779B97F4A7C15L + scan.frameStart;
        Field owner = task.value() != 0 ? task : worker.isSet() ? worker : thread;
        int by = owner == task || !owner.isSet() ? 0 : owner == worker ? AppEvents.BY_WORKER : AppEvents.BY_THREAD;
        scan.appEvents.addBackDated(startNs, AppEvents.SINGLE_START | by, id, owner.value(), 0, labels.current());
        scan.appEvents.addBackDated(endNs, AppEvents.SPAN_CLOSE, id, 0, 0, AppEvents.NO_DETAIL);
        return true;
    }

    private static Field withRole(EventReader reader, String role, IntPredicate usable) {
        return reader.fields().stream()
                .filter(field -> field.annotation(ROLE).equals(role) && usable.test(field.type))
                .findFirst()
                .orElse(Field.MISSING);
    }
}
