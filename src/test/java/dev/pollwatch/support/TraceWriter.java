package dev.pollwatch.support;

import dev.pollwatch.trace.FieldType;
import dev.pollwatch.trace.Schema;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.GZIPOutputStream;

/** Writes dial9 traces for tests and benchmarks, in the layouts of dial9 0.5.7 unless told otherwise. */
public final class TraceWriter {
    /** The wall time of monotonic time 0 in {@link #opened}: 2026-06-01T00:00:00Z. */
    public static final long WALL_NS = 1_780_272_000_000_000_000L;

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final Map<Schema, Integer> types = new HashMap<>();
    private final Map<Object, Integer> strings = new HashMap<>();
    private final Map<Object, Integer> stacks = new HashMap<>();
    private final Map<String, Long> addresses = new LinkedHashMap<>();
    private final Map<String, Set<Annotation>> annotations = new HashMap<>();
    private long base;

    private record Annotation(int field, String key, String value) {}

    /** A field's value. A stack is a list of addresses; a list or map item is an unnamed value. */
    public record Value(String name, int type, Object value) {}

    public TraceWriter() {
        batch();
    }

    /** A segment that begins with a clock sync and, if there are any, metadata keys and values. */
    public static TraceWriter opened(long timeNs, String... metadata) {
        TraceWriter trace = new TraceWriter().sync(timeNs, WALL_NS + timeNs);
        return metadata.length == 0 ? trace : trace.metadata(timeNs, metadata);
    }

    public static Value field(String name, int type, Object value) {
        return new Value(name, type, value);
    }

    public static Value varint(String name, long value) {
        return field(name, FieldType.VARINT, value);
    }

    /** Starts a new batch, which forgets schemas, pools and the time base. */
    public TraceWriter batch() {
        types.clear();
        strings.clear();
        stacks.clear();
        base = 0;
        return raw('T', 'R', 'C', 0, 1);
    }

    public TraceWriter sync(long timeNs, long wallNs) {
        return event("ClockSyncEvent", timeNs, varint("realtime_ns", wallNs));
    }

    public TraceWriter metadata(long timeNs, String... keysAndValues) {
        return event("SegmentMetadataEvent", timeNs, field("entries", FieldType.STRING_MAP, List.of(keysAndValues)));
    }

    public TraceWriter seal(long timeNs, boolean complete) {
        return batch().metadata(timeNs, "segment.complete", String.valueOf(complete));
    }

    public TraceWriter start(long timeNs, int worker, long task, String location) {
        return start(timeNs, worker, task, location, null);
    }

    public TraceWriter start(long timeNs, int worker, long task, String location, Long tokioDelayNs) {
        List<Value> fields = new ArrayList<>(List.of(
                varint("worker_id", worker),
                field("local_queue", FieldType.U8, 0),
                varint("task_id", task),
                field("spawn_loc", FieldType.POOLED_STRING, location)));
        if (tokioDelayNs != null) {
            fields.add(varint("scheduling_delay_ns", tokioDelayNs));
        }
        return event("PollStartEvent", timeNs, fields.toArray(Value[]::new));
    }

    public TraceWriter end(long timeNs, int worker) {
        return event("PollEndEvent", timeNs, varint("worker_id", worker));
    }

    public TraceWriter poll(long startNs, long endNs, int worker, long task, String location) {
        return start(startNs, worker, task, location).end(endNs, worker);
    }

    public TraceWriter park(long timeNs, int worker, int thread, long cpuNs) {
        return event(
                "WorkerParkEvent",
                timeNs,
                varint("worker_id", worker),
                field("local_queue", FieldType.U8, 0),
                varint("cpu_time_ns", cpuNs),
                field("tid", FieldType.U32, thread));
    }

    public TraceWriter unpark(long timeNs, int worker, int thread, long cpuNs, Long kernelWaitNs) {
        return event(
                "WorkerUnparkEvent",
                timeNs,
                varint("worker_id", worker),
                field("local_queue", FieldType.U8, 0),
                varint("cpu_time_ns", cpuNs),
                field("sched_wait_ns", FieldType.VARINT | FieldType.OPTIONAL, kernelWaitNs),
                field("tid", FieldType.U32, thread));
    }

    public TraceWriter spawn(long timeNs, long task, String location, boolean instrumented) {
        return event(
                "TaskSpawnEvent",
                timeNs,
                varint("task_id", task),
                field("spawn_loc", FieldType.POOLED_STRING, location),
                field("instrumented", FieldType.BOOL, instrumented ? 1 : 0));
    }

    /** As dial9 logs it from 0.5.7 on. */
    public TraceWriter spawn(long timeNs, long task, String location, boolean instrumented, int worker) {
        return event(
                "TaskSpawnEvent",
                timeNs,
                varint("task_id", task),
                field("spawn_loc", FieldType.POOLED_STRING, location),
                field("instrumented", FieldType.BOOL, instrumented ? 1 : 0),
                field("worker_id", FieldType.VARINT | FieldType.OPTIONAL, worker));
    }

    public TraceWriter terminate(long timeNs, long task) {
        return event("TaskTerminateEvent", timeNs, varint("task_id", task));
    }

    /** From a thread that is no worker. */
    public TraceWriter wake(long timeNs, long waker, long woken) {
        return wake(timeNs, waker, woken, 255);
    }

    public TraceWriter wake(long timeNs, long waker, long woken, int wakingWorker) {
        return event(
                "WakeEventEvent",
                timeNs,
                varint("waker_task_id", waker),
                varint("woken_task_id", woken),
                field("target_worker", FieldType.U8, wakingWorker));
    }

    public TraceWriter queue(long timeNs, String runtime, int depth, int aliveTasks) {
        return event(
                "RuntimeMetricsEvent",
                timeNs,
                field("runtime_name", FieldType.POOLED_STRING, runtime),
                field("global_queue_depth", FieldType.U32, depth),
                field("alive_tasks", FieldType.U32, aliveTasks));
    }

    /** A sample whose frames, leaf first, get their symbols in {@link #bytes()}. */
    public TraceWriter sample(long timeNs, int thread, boolean onCpu, String... frames) {
        return event(
                "CpuSampleEvent",
                timeNs,
                varint("worker_id", 255),
                field("tid", FieldType.U32, thread),
                field("source", FieldType.U8, onCpu ? 0 : 1),
                field("thread_name", FieldType.POOLED_STRING | FieldType.OPTIONAL, "worker"),
                stack(frames));
    }

    /** A call chain whose frames, leaf first, get their symbols in {@link #bytes()}. */
    public Value stack(String... frames) {
        return field(
                "callchain",
                FieldType.POOLED_STACK,
                Arrays.stream(frames)
                        .map(frame -> addresses.computeIfAbsent(frame, unseen -> 0x1000L + addresses.size()))
                        .toList());
    }

    /** Annotates a field wherever its schema is defined from now on, in a frame of its own. */
    public TraceWriter annotate(String schema, int field, String key, String value) {
        annotations.computeIfAbsent(schema, unseen -> new LinkedHashSet<>()).add(new Annotation(field, key, value));
        return this;
    }

    public TraceWriter event(String name, long timeNs, Value... fields) {
        Schema schema = new Schema(
                name,
                true,
                Arrays.stream(fields)
                        .map(field -> new Schema.Field(field.name, field.type))
                        .toList());
        if (!types.containsKey(schema)) {
            types.put(schema, types.size() + 1);
            fixed(raw(1).out, types.size(), 2);
            text(out, name, 2);
            fixed(raw(1).out, fields.length, 2);
            for (Value field : fields) {
                text(out, field.name, 2);
                raw(field.type);
            }
            for (Annotation annotation : annotations.getOrDefault(name, Set.of())) {
                encode(raw(6).out, FieldType.VARINT, types.size());
                fixed(raw(1, 0).out, annotation.field, 2);
                text(out, annotation.key, 2);
                text(out, annotation.value, 4);
            }
        }
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        for (Value field : fields) {
            encode(body, field.type, field.value);
        }
        if (timeNs < base || timeNs - base >= 1 << 24) {
            fixed(raw(5).out, timeNs, 8);
            base = timeNs;
        }
        fixed(raw(2).out, types.get(schema), 2);
        fixed(out, timeNs - base, 3);
        out.writeBytes(body.toByteArray());
        base = timeNs;
        return this;
    }

    public TraceWriter raw(int... bytes) {
        Arrays.stream(bytes).forEach(out::write);
        return this;
    }

    /** The plain trace, with symbols for the sampled frames at its end. */
    public byte[] bytes() {
        addresses.forEach((frame, address) -> event(
                "SymbolTableEntry",
                0,
                varint("addr", address),
                field("symbol_name", FieldType.POOLED_STRING, frame),
                varint("inline_depth", 0)));
        addresses.clear();
        return out.toByteArray();
    }

    /** Writes the file, gzipped if its name ends in {@code .gz}. */
    public java.nio.file.Path writeTo(java.nio.file.Path file) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.write(file, file.toString().endsWith(".gz") ? gzip(bytes()) : bytes());
    }

    public static byte[] gzip(byte[] plain) throws IOException {
        ByteArrayOutputStream stored = new ByteArrayOutputStream();
        try (OutputStream gzip = new GZIPOutputStream(stored)) {
            gzip.write(plain);
        }
        return stored.toByteArray();
    }

    private void encode(ByteArrayOutputStream to, int type, Object value) {
        if ((type & FieldType.OPTIONAL) != 0) {
            to.write(value == null ? 0 : 1);
            if (value != null) {
                encode(to, type & ~FieldType.OPTIONAL, value);
            }
            return;
        }
        switch (type) {
            case FieldType.U8, FieldType.BOOL -> fixed(to, ((Number) value).longValue(), 1);
            case FieldType.U16 -> fixed(to, ((Number) value).longValue(), 2);
            case FieldType.U32 -> fixed(to, ((Number) value).longValue(), 4);
            case FieldType.I64 -> fixed(to, ((Number) value).longValue(), 8);
            case FieldType.F64 -> fixed(to, Double.doubleToLongBits((Double) value), 8);
            case FieldType.VARINT -> {
                long rest = ((Number) value).longValue();
                for (; rest >>> 7 != 0; rest >>>= 7) {
                    to.write((int) rest | 0x80);
                }
                to.write((int) rest);
            }
            case FieldType.STRING, FieldType.BYTES -> text(to, (String) value, 4);
            case FieldType.POOLED_STRING -> fixed(to, pooled(strings, 3, FieldType.STRING, value), 4);
            case FieldType.POOLED_STACK -> fixed(to, pooled(stacks, 4, FieldType.STACK, value), 4);
            default -> encodeItems(to, type, (List<?>) value);
        }
    }

    /** A map's keys and values alternate in one list. */
    private void encodeItems(ByteArrayOutputStream to, int type, List<?> items) {
        fixed(to, type == FieldType.STRING_MAP || type == FieldType.MAP ? items.size() / 2 : items.size(), 4);
        for (Object item : items) {
            if (item instanceof Value typed) {
                to.write(typed.type);
                encode(to, typed.type, typed.value);
            } else {
                encode(to, type == FieldType.STACK ? FieldType.I64 : FieldType.STRING, item);
            }
        }
    }

    private int pooled(Map<Object, Integer> pool, int tag, int type, Object value) {
        if (!pool.containsKey(value)) {
            fixed(raw(tag, 1, 0, 0, 0).out, pool.size(), 4);
            encode(out, type, value);
            pool.put(value, pool.size());
        }
        return pool.get(value);
    }

    private static void text(ByteArrayOutputStream to, String text, int lengthBytes) {
        byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
        fixed(to, utf8.length, lengthBytes);
        to.writeBytes(utf8);
    }

    private static void fixed(ByteArrayOutputStream to, long value, int bytes) {
        for (int i = 0; i < bytes; i++) {
            to.write((int) (value >>> 8 * i));
        }
    }
}
