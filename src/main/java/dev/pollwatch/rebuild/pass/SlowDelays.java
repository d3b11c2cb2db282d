package dev.pollwatch.rebuild.pass;

import dev.pollwatch.rebuild.polls.PollFlags;
import dev.pollwatch.rebuild.polls.PollRows;
import dev.pollwatch.summary.Stretch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One location's long waits for a worker. An overloaded process delays every poll, so they are thinned evenly over the
 * pass, and each that is kept stands for as many as were left out.
 */
public final class SlowDelays {
    private static final int MOST_KEPT = 256;

    private List<Delay> kept = new ArrayList<>();
    private long seen;
    private int stride = 1;

    /**
     * A ready task's wait for the worker that then polled it.
     *
     * @param waker the task that woke it, or 0
     */
    public record Delay(Stretch time, long offsetNs, int worker, int origin, long waker) {
        /** The poll that was most in the way: its waker's, or else one on the worker that ran it. */
        public @Nullable PollEvidence culpritAmong(List<PollEvidence> polls, long longPollNs) {
            long enoughNs = Math.min(time.lengthNs() / 2, longPollNs);
            ToLongFunction<PollEvidence> overlap = poll -> poll.overlapNs(time.fromNs(), time.toNs());
            return polls.stream()
                    .filter(poll -> overlap.applyAsLong(poll) >= enoughNs)
                    .filter(poll -> poll.worker() == worker || wasWokenIn(poll))
                    .max(Comparator.comparing(this::wasWokenIn).thenComparingLong(overlap))
                    .orElse(null);
        }

        public boolean wasWokenIn(PollEvidence poll) {
            return waker != 0 && Objects.equals(poll.task(), waker) && poll.startNs() <= time.fromNs();
        }
    }

    public List<Delay> kept() {
        return kept;
    }

    /** How many delays each one that is kept stands for. */
    public int stride() {
        return stride;
    }

    void add(PollRows polls, int row) {
        if (seen++ % stride != 0) {
            return;
        }
        long waker = PollFlags.has(polls.flags[row], PollFlags.HAS_WAKER) ? polls.wakers[row] : 0;
        Stretch time = new Stretch(polls.readies[row], polls.starts[row]);
        kept.add(new Delay(time, polls.offsets[row], polls.workers[row], polls.origins[row], waker));
        if (kept.size() == MOST_KEPT) {
            kept = new ArrayList<>(IntStream.range(0, MOST_KEPT / 2)
                    .mapToObj(i -> kept.get(2 * i))
                    .toList());
            stride *= 2;
        }
    }
}
