package dev.pollwatch.trace;

import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.base.wire.WireException;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The application's events, as against the runtime's, in columns. Rows share their details.
 *
 * <pre>
 * kind          id           owner   value                  detail
 * SPAN_ENTER    span         task    explicit parent or 0   SpanLabel
 * SPAN_EXIT     span         task    recorder's active time SpanLabel
 * SPAN_CLOSE    span
 * SINGLE_START  span         task                           SpanLabel
 * ALLOCATION    allocation   task    scaled bytes           StackTag
 * FREE          allocation   its time scaled bytes, or 0
 * TASK_DUMP                  task                           AwaitedStack
 * USAGE                                                     ResourceUsage
 * ACCEPT_QUEUE  connections          backlog limit
 * </pre>
 *
 * <p>A single-event span is a {@code SINGLE_START} at its start and a {@code SPAN_CLOSE} at its end.
 */
public final class AppEvents implements TimedBlock<AppEvents> {
    private static final int VERSION = 1;

    // These numbers are stored in state.
    public static final int SPAN_ENTER = 0;
    public static final int SPAN_EXIT = 1;
    public static final int SPAN_CLOSE = 2;
    public static final int SINGLE_START = 3;
    public static final int ALLOCATION = 4;
    public static final int FREE = 5;
    public static final int TASK_DUMP = 6;
    public static final int USAGE = 7;
    public static final int ACCEPT_QUEUE = 8;

    /** Added to a kind if the owner is a worker, and stands for the task that it was polling. */
    static final int BY_WORKER = 0x20;

    /** The same for a thread, until the sequencer has found its worker. */
    static final int BY_THREAD = 0x40;

    static final int BYTES_PER_EVENT = 4 * Long.BYTES + 1 + Integer.BYTES;

    public final long[] times;
    public final long[] ids;
    public final long[] owners;
    public final long[] values;
    final byte[] kinds;
    final @Nullable Object[] details;
    int size;

    /** With its share of the details. */
    int bytesPerEvent = BYTES_PER_EVENT;

    /** Tells which worker a thread was at a time, or {@link Samples#NO_WORKER}. */
    @FunctionalInterface
    public interface Workers {
        int at(int thread, long timeNs);
    }

    AppEvents(int capacity) {
        this(
                new long[capacity],
                new long[capacity],
                new long[capacity],
                new long[capacity],
                new byte[capacity],
                new Object[capacity]);
    }

    private AppEvents(
            long[] times, long[] ids, long[] owners, long[] values, byte[] kinds, @Nullable Object[] details) {
        this.times = times;
        this.ids = ids;
        this.owners = owners;
        this.values = values;
        this.kinds = kinds;
        this.details = details;
    }

    public int kind(int row) {
        return kinds[row] & (BY_WORKER - 1);
    }

    public boolean ownerIsWorker(int row) {
        return (kinds[row] & BY_WORKER) != 0;
    }

    public <T> T detail(int row, Class<T> type) {
        return type.cast(Objects.requireNonNull(details[row]));
    }

    public long sizeInBytes() {
        return (long) size * bytesPerEvent;
    }

    /** Replaces each thread by its worker, or by no task if it was none. */
    public void bindThreads(Workers workers) {
        for (int row = 0; row < size; row++) {
            if (kinds[row] >= BY_THREAD) {
                int worker = workers.at((int) owners[row], times[row]);
                kinds[row] = (byte) (kind(row) | (worker == Samples.NO_WORKER ? 0 : BY_WORKER));
                owners[row] = Math.max(worker, 0);
            }
        }
    }

    /** Puts the labels of restored events {@linkplain SpanLabel#under under} today's rules. */
    public void restrict(AttributeRules rules) {
        IdentityHashMap<SpanLabel, SpanLabel> done = new IdentityHashMap<>();
        for (int row = 0; row < size; row++) {
            if (details[row] instanceof SpanLabel label) {
                details[row] = done.computeIfAbsent(label, stored -> stored.under(rules));
            }
        }
    }

    void add(long timeNs, int kind, long id, long owner, long value, @Nullable Object detail) {
        times[size] = timeNs;
        kinds[size] = (byte) kind;
        ids[size] = id;
        owners[size] = owner;
        values[size] = value;
        details[size] = detail;
        size++;
    }

    AppEvents append(AppEvents source, int from, int to) {
        System.arraycopy(source.times, from, times, size, to - from);
        System.arraycopy(source.kinds, from, kinds, size, to - from);
        System.arraycopy(source.ids, from, ids, size, to - from);
        System.arraycopy(source.owners, from, owners, size, to - from);
        System.arraycopy(source.values, from, values, size, to - from);
        System.arraycopy(source.details, from, details, size, to - from);
        size += to - from;
        bytesPerEvent = Math.max(bytesPerEvent, source.bytesPerEvent);
        return this;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public long[] times() {
        return times;
    }

    @Override
    public AppEvents gather(int[] rows, int from, int to) {
        AppEvents picked = new AppEvents(to - from);
        for (int i = from; i < to; i++) {
            int row = rows[i];
            picked.add(times[row], kinds[row], ids[row], owners[row], values[row], details[row]);
        }
        picked.bytesPerEvent = bytesPerEvent;
        return picked;
    }

    @Override
    public AppEvents copyRange(int from, int to) {
        return new AppEvents(to - from).append(this, from, to);
    }

    @Override
    public AppEvents concat(AppEvents other) {
        return new AppEvents(size + other.size).append(this, 0, size).append(other, 0, other.size);
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> fields.i64s(times, 0, size)
                        .i64s(ids, 0, size)
                        .i64s(owners, 0, size)
                        .i64s(values, 0, size)
                        .bytes(kinds, size)
                        .dictionary(
                                Arrays.stream(details, 0, size)
                                        .map(Optional::ofNullable)
                                        .toList(),
                                (detail, to) -> to.optional(detail.orElse(null), AppEvents::writeDetail))
                        .i32(bytesPerEvent));
    }

    public static AppEvents read(WireReader in) {
        return in.part(AppEvents.class, VERSION, version -> {
            AppEvents events = new AppEvents(
                    in.i64s(),
                    in.i64s(),
                    in.i64s(),
                    in.i64s(),
                    in.bytes(),
                    in.dictionary(from -> Optional.ofNullable(from.optional(AppEvents::readDetail))).stream()
                            .map(detail -> detail.orElse(null))
                            .toArray());
            events.size = events.times.length;
            events.bytesPerEvent = in.i32();
            return events;
        });
    }

    private static void writeDetail(Object detail, WireWriter out) {
        if (detail instanceof SpanLabel label) {
            out.u8(SPAN_ENTER).value(label);
        } else if (detail instanceof StackTag stack) {
            stack.write(out.u8(ALLOCATION));
        } else if (detail instanceof AwaitedStack stack) {
            out.u8(TASK_DUMP).value(stack);
        } else {
            out.u8(USAGE).value(detail);
        }
    }

    private static Object readDetail(WireReader in) {
        return switch (in.u8()) {
            case SPAN_ENTER -> in.value(SpanLabel.class);
            case ALLOCATION -> StackTag.read(in);
            case TASK_DUMP -> in.value(AwaitedStack.class);
            case USAGE -> in.value(ResourceUsage.class);
            default -> throw new WireException("found an unknown kind of event detail");
        };
    }
}
