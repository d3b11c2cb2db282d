package dev.pollwatch.rebuild.requests;

import com.carrotsearch.hppc.LongLongHashMap;
import com.carrotsearch.hppc.cursors.LongLongCursor;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.rebuild.polls.PollFlags;
import java.time.Duration;

/**
 * Tells whether the first enter that was seen of a span is its real first. {@code tracing} enters a
 * span again in every poll, so after a break an old span looks new. It can only do so in the first
 * poll in which its task has spans, and only if that task is older than the break.
 */
final class StartProof {
    private static final int VERSION = 1;

    /** How long doubt lasts where polls or spawns are not there to settle it. */
    private static final long DOUBT_NS = Duration.ofMinutes(1).toNanos();

    private static final int MAX_TASKS = 65_536;

    /** From each task whose spawn was not seen to the start of its first poll with a span. */
    private final LongLongHashMap firstPolls = new LongLongHashMap();

    private long unbrokenFromNs = Long.MIN_VALUE;
    private boolean spawnsRecorded;

    /** Nothing is missing from this time on. */
    void resumeAt(long timeNs) {
        if (timeNs != unbrokenFromNs) {
            unbrokenFromNs = timeNs;
            firstPolls.release();
        }
    }

    /** For a span that began outside any poll that has closed. */
    boolean isProven(Span span) {
        return span.startNs >= unbrokenFromNs + (entersOnce(span) ? 0 : DOUBT_NS);
    }

    /** For a span that began in a poll. A task's spans must come in the order of their starts. */
    boolean isProven(Span span, long pollStartNs, int pollFlags) {
        if (unbrokenFromNs == Long.MIN_VALUE || entersOnce(span)) {
            return isProven(span);
        } else if (pollStartNs < unbrokenFromNs) {
            return false;
        } else if ((pollFlags & (PollFlags.INSTRUMENTED | PollFlags.UNINSTRUMENTED)) != 0) {
            spawnsRecorded = true;
            return true;
        }
        if (isProven(span) && (!spawnsRecorded || firstPolls.size() == MAX_TASKS)) {
            // Every new task would look like an old one for good.
            firstPolls.release();
            spawnsRecorded = false;
            return true;
        }
        if (firstPolls.size() < MAX_TASKS) {
            firstPolls.putIfAbsent(span.taskId, pollStartNs);
        }
        return pollStartNs > firstPolls.getOrDefault(span.taskId, Long.MAX_VALUE);
    }

    /** dial9's own spans have the top bit of their ids set. */
    private static boolean entersOnce(Span span) {
        return span.isSingleEvent() || span.recordedId < 0;
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    fields.i64(unbrokenFromNs).flag(spawnsRecorded).count(firstPolls.size());
                    for (LongLongCursor task : firstPolls) {
                        fields.i64(task.key).i64(task.value);
                    }
                });
    }

    void restore(WireReader in) {
        in.restorePart(
                StartProof.class,
                VERSION,
                version -> {
                    unbrokenFromNs = in.i64();
                    spawnsRecorded = in.flag();
                    in.each(() -> firstPolls.put(in.i64(), in.i64()));
                });
    }
}
