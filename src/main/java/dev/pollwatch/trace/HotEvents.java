package dev.pollwatch.trace;

import static dev.pollwatch.trace.Cursor.varint;
import static dev.pollwatch.trace.Cursor.varintBytes;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Specialised readers for poll starts, poll ends and wakes.
 *
 * <p>Each loop runs while the next frame is such an event, and stops before anything else or anything odd: the general
 * readers take over there, and they alone report damage. No read here is checked against the end of the trace, because
 * the loops stay {@link #MARGIN} bytes clear of it.
 */
final class HotEvents {
    /** More than the longest hot event, plus the eight bytes that a varint read may touch. */
    static final int MARGIN = 64;

    static final int EVENT_HEAD_BYTES = 6;

    private static final int GENERIC = 0;
    private static final int FAST_START = 1;
    private static final int FAST_START_WITH_DELAY = 2;
    private static final int FAST_END = 3;
    private static final int FAST_WAKE = 4;

    private static final List<Schema.Field> START = List.of(
            new Schema.Field("worker_id", FieldType.VARINT),
            new Schema.Field("local_queue", FieldType.U8),
            new Schema.Field("task_id", FieldType.VARINT),
            new Schema.Field("spawn_loc", FieldType.POOLED_STRING),
            new Schema.Field("scheduling_delay_ns", FieldType.VARINT));
    private static final List<Schema.Field> WAKE = List.of(
            new Schema.Field("waker_task_id", FieldType.VARINT),
            new Schema.Field("woken_task_id", FieldType.VARINT),
            new Schema.Field("target_worker", FieldType.U8));
    private static final Map<Schema, Integer> LAYOUTS = Map.of(
            new Schema("PollStartEvent", true, START.subList(0, 4)), FAST_START,
            new Schema("PollStartEvent", true, START), FAST_START_WITH_DELAY,
            new Schema("PollEndEvent", true, START.subList(0, 1)), FAST_END,
            new Schema("WakeEventEvent", true, WAKE), FAST_WAKE);
    private static final Set<String> NAMES =
            LAYOUTS.keySet().stream().map(Schema::name).collect(Collectors.toSet());

    private HotEvents() {}

    static int fastPath(Schema schema) {
        return LAYOUTS.getOrDefault(schema, GENERIC);
    }

    /** Whether it is a hot event in a layout that no reader here knows. */
    static boolean misses(Schema schema) {
        return NAMES.contains(schema.name()) && !LAYOUTS.containsKey(schema);
    }

    /** Steps over at most {@code room} events no later than {@code latestNs}; returns how many. */
    static int scan(Cursor in, Frames frames, Names names, int room, long latestNs) {
        byte[] data = in.data;
        @Nullable EventReader[] types = frames.types;
        int position = in.position;
        int end = in.limit - MARGIN;
        long time = frames.timeBase;
        int count = 0;
        while (position < end && count < room) {
            long head = Cursor.longAt(data, position);
            EventReader reader = reader(types, head);
            long next = time + (head >>> 24 & 0xFFFFFF);
            if (reader == null || next > latestNs) {
                break;
            }
            int at = position + EVENT_HEAD_BYTES;
            int first = varintBytes(Cursor.longAt(data, at));
            at += first;
            if (reader.fastPath == FAST_END) {
                if (first > 2) {
                    break;
                }
            } else if (reader.fastPath == FAST_WAKE) {
                int second = varintBytes(Cursor.longAt(data, at));
                if (first > 8 || second > 8) {
                    break;
                }
                at += second + 1;
            } else {
                int task = varintBytes(Cursor.longAt(data, at + 1));
                int name = names.cached(Cursor.intAt(data, at + 1 + task));
                at += 1 + task + Integer.BYTES;
                int delay = reader.fastPath == FAST_START ? 0 : varintBytes(Cursor.longAt(data, at));
                if (first > 2 || task > 8 || delay > 8 || name == Names.NONE) {
                    break;
                }
                at += delay;
                names.used.add(name);
            }
            reader.events++;
            position = at;
            time = next;
            count++;
        }
        in.position = position;
        frames.timeBase = time;
        return count;
    }

    /** Decodes events that were scanned before, up to the end of their range. */
    static void decode(Cursor in, EventRange.Reading range, EventBlock block) {
        byte[] data = in.data;
        @Nullable EventReader[] types = range.types;
        char[] names = range.names;
        int position = in.position;
        int end = Math.min(in.limit, data.length - MARGIN);
        long time = range.time;
        int name = range.nextName;
        int row = block.size;
        while (position < end) {
            long head = Cursor.longAt(data, position);
            EventReader reader = reader(types, head);
            if (reader == null) {
                break;
            }
            int at = position + EVENT_HEAD_BYTES;
            long word = Cursor.longAt(data, at);
            int firstBytes = varintBytes(word);
            if (firstBytes > 8) {
                break;
            }
            long first = varint(word, firstBytes);
            at += firstBytes;
            long kind;
            long id = 0;
            long value = EventBlock.ABSENT;
            if (reader.fastPath == FAST_END) {
                kind = EventBlock.head(EventBlock.POLL_END, (int) first, 0, 0);
            } else if (reader.fastPath == FAST_WAKE) {
                word = Cursor.longAt(data, at);
                int bytes = varintBytes(word);
                if (bytes > 8) {
                    break;
                }
                kind = EventBlock.head(EventBlock.WAKE, (data[at + bytes] & 0xFF) + 1, 0, 0);
                id = varint(word, bytes);
                value = first;
                at += bytes + 1;
            } else {
                kind = EventBlock.head(EventBlock.POLL_START, (int) first, data[at] & 0xFF, names[name]);
                word = Cursor.longAt(data, at + 1);
                int bytes = varintBytes(word);
                if (bytes > 8) {
                    break;
                }
                id = varint(word, bytes);
                at += 1 + bytes + Integer.BYTES;
                if (reader.fastPath == FAST_START_WITH_DELAY) {
                    word = Cursor.longAt(data, at);
                    bytes = varintBytes(word);
                    if (bytes > 8) {
                        break;
                    }
                    value = varint(word, bytes);
                    at += bytes;
                }
                name++;
            }
            time += head >>> 24 & 0xFFFFFF;
            block.times[row] = time;
            block.heads[row] = kind;
            block.ids[row] = id;
            block.values[row] = value;
            row++;
            position = at;
        }
        in.position = position;
        range.time = time;
        range.nextName = name;
        block.size = row;
    }

    /** The reader of the frame that these eight bytes begin, if it is a hot event. */
    private static @Nullable EventReader reader(@Nullable EventReader[] types, long head) {
        int typeId = (int) head >>> 8 & 0xFFFF;
        EventReader reader = (byte) head == Frames.EVENT && typeId < types.length ? types[typeId] : null;
        return reader == null || reader.fastPath == GENERIC ? null : reader;
    }
}
