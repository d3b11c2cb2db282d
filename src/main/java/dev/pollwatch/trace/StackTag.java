package dev.pollwatch.trace;

import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.Blake3;
import org.jspecify.annotations.Nullable;

/**
 * What travels with a sample in place of its frames.
 *
 * @param id the stack's id, as dial9's viewer makes it
 * @param function the innermost function that is the application's own, or else the most telling
 * @param caller the next such function outwards, since the innermost is often a shared helper
 * @param blocks whether the stack shows a call that sleeps or waits
 * @param inBlockInPlace whether it is under {@code block_in_place}, which holds up no worker
 */
public record StackTag(
        String id,
        String function,
        @Nullable String caller,
        boolean blocks,
        boolean inBlockInPlace) {
    private static final int VERSION = 1;

    /**
     * The standard library, Tokio, the recorder, and blanket impls such as {@code <F as Future>}.
     */
    private static final Pattern PLUMBING =
            Pattern.compile(
                    "[<&*\\[(]*(mut |const |dyn )?"
                            + "(std|core|alloc|__rustc|tokio|tokio_util|mio|dial9\\w*|parking_lot\\w*|lock_api"
                            + "|futures\\w*|hashbrown|libc|nix|rustix|socket2|tracing\\w*)::"
                            + "|<[^:]* as |<?[\\w\\[\\]&]+>::|(str|[uif]\\d+|[ui]size)::");

    /** Only the waiting half of each primitive: a thread that wakes another is often preempted. */
    private static final Pattern BLOCKING =
            Pattern.compile(
                    "nanosleep|futex_wait|lll_lock_wait|lock_contended|::lock_slow|Condvar>?::wait"
                            + "|^std::.*thread::(\\w+::)*(sleep|park)(_\\w+)?$|CachedParkThread>?::park"
                            + "|pthread_(cond_\\w*wait|\\w*join)|getaddrinfo|fsync|fdatasync"
                            + "|^(io_schedule|wait_for_completion|wait_woken|sk_wait_data|do_wait$|do_sys_poll|do_select)");

    /** The kernel took the CPU from a thread that could have run on. */
    private static final Pattern PREEMPTED =
            Pattern.compile(
                    "exit_to_user_mode|preempt_schedule|irqentry_exit|do_notify_resume|cond_resched|sched_yield");

    /** Whether a frame is Rust code from outside the standard library, Tokio and the recorder. */
    public static boolean isApplication(String frame) {
        return frame.contains("::") && !PLUMBING.matcher(frame).lookingAt();
    }

    static StackTag of(List<String> frames) {
        String function = null;
        String caller = null;
        // Where kernel frames are shown, any switch that is no preemption is a sleep.
        boolean waits = frames.get(0).equals("__schedule");
        boolean preempted = false;
        boolean inBlockInPlace = false;
        for (String frame : frames) {
            inBlockInPlace |= frame.contains("::block_in_place");
            if (function == null && isApplication(frame)) {
                function = frame;
            } else if (function == null) {
                waits = waits || BLOCKING.matcher(frame).find();
                preempted = preempted || (!frame.contains("::") && PREEMPTED.matcher(frame).find());
            } else if (caller == null && !frame.equals(function) && isApplication(frame)) {
                caller = frame;
            }
        }
        return new StackTag(
                idOf(frames),
                function == null ? mostTelling(frames) : function,
                caller,
                waits && !preempted,
                inBlockInPlace);
    }

    private static String idOf(List<String> frames) {
        byte[] joined = String.join("\0", frames).getBytes(StandardCharsets.UTF_8);
        return HexFormat.of().formatHex(Blake3.initHash().update(joined).doFinalize(16));
    }

    /** The leaf of a context switch is always the kernel's scheduler, so Rust frames come first. */
    private static String mostTelling(List<String> frames) {
        return frames.stream()
                .filter(frame -> frame.contains("::"))
                .findFirst()
                .or(
                        () ->
                                frames.stream()
                                        .filter(
                                                frame ->
                                                        !frame.startsWith("[")
                                                                && !frame.startsWith("0x")
                                                                && !frame.contains("schedule"))
                                        .findFirst())
                .orElse(frames.get(0));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StackTag tag && id.equals(tag.id);
    }

    @Override
    public int hashCode() {
        return id.hashCode();
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.text(id)
                                .text(function)
                                .optionalText(caller)
                                .flag(blocks)
                                .flag(inBlockInPlace));
    }

    public static StackTag read(WireReader in) {
        return in.part(
                StackTag.class,
                VERSION,
                version ->
                        new StackTag(
                                in.text(), in.text(), in.optionalText(), in.flag(), in.flag()));
    }
}
