package dev.pollwatch.trace;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * How to read one schema's events, worked out once. Fields are bound by name, so their order, width
 * and number may differ from release to release.
 */
final class EventReader {
    static final int GENERIC = 0;
    static final int FAST_START = 1;
    static final int FAST_START_WITH_DELAY = 2;
    static final int FAST_END = 3;
    static final int FAST_WAKE = 4;

    private static final List<Schema.Field> START =
            List.of(
                    new Schema.Field("worker_id", FieldType.VARINT),
                    new Schema.Field("local_queue", FieldType.U8),
                    new Schema.Field("task_id", FieldType.VARINT),
                    new Schema.Field("spawn_loc", FieldType.POOLED_STRING),
                    new Schema.Field("scheduling_delay_ns", FieldType.VARINT));
    private static final List<Schema.Field> WAKE =
            List.of(
                    new Schema.Field("waker_task_id", FieldType.VARINT),
                    new Schema.Field("woken_task_id", FieldType.VARINT),
                    new Schema.Field("target_worker", FieldType.U8));

    /** The layouts that make up nine in ten events, for which {@link HotEvents} has readers. */
    private static final Map<Schema, Integer> HOT_LAYOUTS =
            Map.of(
                    new Schema("PollStartEvent", true, START.subList(0, 4)), FAST_START,
                    new Schema("PollStartEvent", true, START), FAST_START_WITH_DELAY,
                    new Schema("PollEndEvent", true, START.subList(0, 1)), FAST_END,
                    new Schema("WakeEventEvent", true, WAKE), FAST_WAKE);

    final Schema schema;
    final EventRole role;
    final int fastPath;

    private final int[] types;
    private final int[] slots;
    private final int[] slotTypes = new int[EventRole.MAX_SLOTS];
    private final long[] values = new long[EventRole.MAX_SLOTS];
    private int presentSlots;

    // What the scan met, for the counts by name and for fallback telemetry.
    long events;
    long slowBytes;
    long slowTimeNs;

    EventReader(Schema schema) {
        this.schema = schema;
        EventRole named = EventRole.of(schema.name());
        types = new int[schema.fields().size()];
        slots = new int[types.length];
        for (int i = 0; i < types.length; i++) {
            types[i] = schema.fields().get(i).type();
            slots[i] = named.slotOf(schema.fields().get(i));
            if (slots[i] >= 0) {
                slotTypes[slots[i]] = FieldType.base(types[i]);
            }
        }
        role =
                IntStream.range(0, named.required).allMatch(this::binds)
                        ? named
                        : EventRole.UNREADABLE;
        fastPath = HOT_LAYOUTS.getOrDefault(schema, GENERIC);
    }

    /** Whether this is a hot event in a layout that its specialised reader does not know. */
    boolean missedFastReader() {
        EventRole named = EventRole.of(schema.name());
        return fastPath == GENERIC
                && (named == EventRole.POLL_START
                        || named == EventRole.POLL_END
                        || named == EventRole.WAKE);
    }

    /** Reads one event's fields into the slots. Returns false if a required one is unset. */
    boolean read(Cursor in) {
        int present = 0;
        for (int i = 0; i < types.length; i++) {
            if (in.present(types[i])) {
                long value = in.value(types[i], 0);
                int slot = slots[i];
                if (slot >= 0) {
                    values[slot] = value;
                    present |= 1 << slot;
                }
            }
        }
        presentSlots = present;
        return Integer.numberOfTrailingZeros(~present) >= role.required;
    }

    boolean binds(int slot) {
        return slotTypes[slot] != 0;
    }

    boolean has(int slot) {
        return (presentSlots >> slot & 1) != 0;
    }

    /** See {@link Cursor#value} for what a slot holds. */
    long get(int slot, long ifAbsent) {
        return has(slot) ? values[slot] : ifAbsent;
    }

    /** A time or a count. One too large to be true is as good as absent. */
    long amount(int slot) {
        long value = get(slot, EventBlock.ABSENT);
        return value >>> 62 == 0 ? value : EventBlock.ABSENT;
    }

    boolean isPooled(int slot) {
        return slotTypes[slot] == FieldType.POOLED_STRING
                || slotTypes[slot] == FieldType.POOLED_STACK;
    }

    /** The slot that names a spawn location or a runtime, or -1. */
    int nameSlot() {
        return switch (role) {
            case POLL_START -> 3;
            case SPAWN -> 1;
            case RUNTIME_METRICS -> 2;
            default -> -1;
        };
    }

    boolean namesWorker() {
        return role.compareTo(EventRole.UNPARK) <= 0;
    }

    /** Appends the timeline event that was just read. */
    void appendTo(EventBlock block, long time, int name) {
        long first = values[0];
        long absent = EventBlock.ABSENT;
        switch (role) {
            case POLL_START ->
                    block.add(time, workerHead(EventBlock.POLL_START, name), values[1], amount(4));
            case POLL_END -> block.add(time, workerHead(EventBlock.POLL_END, 0), 0, absent);
            case PARK ->
                    block.add(
                            time,
                            workerHead(EventBlock.PARK, (int) get(3, EventBlock.NO_THREAD)),
                            amount(1),
                            absent);
            case UNPARK ->
                    block.add(
                            time,
                            workerHead(EventBlock.UNPARK, (int) get(3, EventBlock.NO_THREAD)),
                            amount(1),
                            amount(4));
            case SPAWN ->
                    block.add(
                            time,
                            EventBlock.head(EventBlock.SPAWN, 0, 0, name),
                            first,
                            Math.min(amount(2), 1));
            case TERMINATE -> block.add(time, EventBlock.TERMINATE, first, absent);
            case WAKE -> block.add(time, EventBlock.WAKE, first, get(1, 0));
            default ->
                    block.add(
                            time,
                            EventBlock.head(EventBlock.QUEUE, 0, 0, name),
                            Math.max(amount(0), 0),
                            amount(1));
        }
    }

    private long workerHead(int kind, int reference) {
        return EventBlock.head(
                kind, (int) values[0], (int) Math.max(0, Math.min(amount(2), 255)), reference);
    }
}
