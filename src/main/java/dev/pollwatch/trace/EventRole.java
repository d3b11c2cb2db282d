package dev.pollwatch.trace;

import java.util.List;

/**
 * The built-in events that pollwatch understands, and the fields it wants from each.
 *
 * <p>A field's place in the list is its slot in {@link EventReader}. A name ends in {@code $} for
 * text, {@code @} for a stack or {@code %} for a string map, and is otherwise an integer. The first
 * {@code required} fields must be in the schema; older releases lack some of the others.
 */
@SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable.
enum EventRole {
    POLL_START(2, "worker_id", "task_id", "local_queue", "spawn_loc$", "scheduling_delay_ns"),
    POLL_END(1, "worker_id"),
    PARK(1, "worker_id", "cpu_time_ns", "local_queue", "tid"),
    UNPARK(1, "worker_id", "cpu_time_ns", "local_queue", "tid", "sched_wait_ns"),
    SPAWN(1, "task_id", "spawn_loc$", "instrumented"),
    TERMINATE(1, "task_id"),
    WAKE(1, "woken_task_id", "waker_task_id"),
    QUEUE_SAMPLE(1, "global_queue", "active_tasks"),
    RUNTIME_METRICS(1, "global_queue_depth", "alive_tasks", "runtime_name$"),
    SAMPLE(1, "callchain@", "tid", "worker_id", "source", "thread_name$"),
    SYMBOL(2, "addr", "symbol_name$", "inline_depth"),
    CLOCK_SYNC(1, "realtime_ns"),
    METADATA(1, "entries%"),
    /** A built-in event that lacks a required field. */
    UNREADABLE(0),
    OTHER(0);

    static final int MAX_SLOTS = 5;

    final int required;
    private final List<String> fields;

    EventRole(int required, String... fields) {
        this.required = required;
        this.fields = List.of(fields);
    }

    static EventRole of(String schemaName) {
        return switch (schemaName) {
            case "PollStartEvent" -> POLL_START;
            case "PollEndEvent" -> POLL_END;
            case "WorkerParkEvent" -> PARK;
            case "WorkerUnparkEvent" -> UNPARK;
            case "TaskSpawnEvent" -> SPAWN;
            case "TaskTerminateEvent" -> TERMINATE;
            case "WakeEventEvent" -> WAKE;
            case "QueueSampleEvent" -> QUEUE_SAMPLE;
            case "RuntimeMetricsEvent" -> RUNTIME_METRICS;
            case "CpuSampleEvent", "CpuSample" -> SAMPLE;
            case "SymbolTableEntry" -> SYMBOL;
            case "ClockSyncEvent" -> CLOCK_SYNC;
            case "SegmentMetadataEvent" -> METADATA;
            default -> OTHER;
        };
    }

    /** The slot for a field, or -1 if it is not wanted or has a type that cannot serve. */
    int slotOf(Schema.Field field) {
        return switch (FieldType.base(field.type())) {
            case FieldType.STRING, FieldType.POOLED_STRING -> fields.indexOf(field.name() + "$");
            case FieldType.STACK, FieldType.POOLED_STACK -> fields.indexOf(field.name() + "@");
            case FieldType.STRING_MAP -> fields.indexOf(field.name() + "%");
            default ->
                    FieldType.isInteger(field.type()) && field.name().matches("\\w+")
                            ? fields.indexOf(field.name())
                            : -1;
        };
    }

    /** Whether its events go into {@link EventBlock}s. */
    boolean inTimeline() {
        return compareTo(RUNTIME_METRICS) <= 0;
    }

    /** Symbols, clock syncs and metadata describe the trace, and are not counted as its events. */
    boolean describesTrace() {
        return this == SYMBOL || this == CLOCK_SYNC || this == METADATA;
    }
}
