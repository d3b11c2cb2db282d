package dev.pollwatch.rebuild.polls;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The small facts about a poll, packed into one int. */
public final class PollFlags {
    private static final List<String> CLOSED_BY = List.of("end", "park", "next_start", "task_moved");

    private static final List<String> DELAY_KINDS = List.of("spawn", "wake", "wake_during_poll", "task_meta");

    public static final int END_PROVEN = 1 << 2;
    public static final int DELAY_PROVEN = 1 << 3;
    public static final int HAS_WAKER = 1 << 4;
    public static final int INSTRUMENTED = 1 << 5;
    public static final int UNINSTRUMENTED = 1 << 6;

    static final int BY_END = 0;
    static final int BY_PARK = 1;
    static final int BY_NEXT_START = 2;
    static final int BY_TASK_MOVED = 3;
    public static final int CLOSED_BY_MASK = 3;

    /** The bits that a worker decides: how the poll closed, and whether that is proven. */
    static final int END_BITS = 3;

    private static final int KIND_SHIFT = 7;
    static final int READY_BY_SPAWN = 1 << KIND_SHIFT;
    static final int READY_BY_WAKE = 2 << KIND_SHIFT | HAS_WAKER;
    static final int READY_BY_WAKE_DURING_POLL = 3 << KIND_SHIFT | HAS_WAKER;
    static final int READY_BY_TOKIO = 4 << KIND_SHIFT;
    public static final int KIND_MASK = 7 << KIND_SHIFT;

    /** The first poll that was seen of its task. */
    public static final int FIRST_OF_TASK = 1 << 10;

    /** Its task terminated in it. */
    public static final int LAST_OF_TASK = 1 << 11;

    /** Only a task dump woke its task. */
    public static final int FOR_DUMP = 1 << 12;

    private PollFlags() {}

    static int closedBy(int flags) {
        return flags & CLOSED_BY_MASK;
    }

    public static String closedByText(int flags) {
        return CLOSED_BY.get(closedBy(flags));
    }

    /** Null for a delay that was not measured. */
    public static @Nullable String delayKind(int flags) {
        return hasDelay(flags) ? DELAY_KINDS.get(((flags & KIND_MASK) >>> KIND_SHIFT) - 1) : null;
    }

    public static boolean hasDelay(int flags) {
        return (flags & KIND_MASK) != 0;
    }

    public static boolean wasWokenDuringPoll(int flags) {
        return (flags & KIND_MASK) == (READY_BY_WAKE_DURING_POLL & KIND_MASK);
    }

    public static boolean has(int flags, int wanted) {
        return (flags & wanted) == wanted;
    }

    /** Whether the poll's delay may enter statistics and findings. */
    public static boolean hasProvenDelay(int flags) {
        return hasDelay(flags) && has(flags, END_PROVEN | DELAY_PROVEN);
    }
}
