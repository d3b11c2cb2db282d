package dev.pollwatch.rebuild.pass;

import dev.pollwatch.summary.Example;
import dev.pollwatch.trace.StackTag;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A poll's wait for a lock.
 *
 * @param example the wait, whose length is an upper bound
 * @param meanwhile samples of the threads that may have held the lock
 */
public record LockWait(long timeNs, Example example, Sampled waiter, List<Sampled> meanwhile) {
    /** Whether it began during another worker's poll, and ended at about the same time. */
    public boolean endedWith(PollEvidence poll) {
        long lengthNs = example.value();
        return example.worker() != poll.worker()
                && timeNs > poll.startNs()
                && Math.abs(timeNs + lengthNs - poll.endNs()) < lengthNs / 4;
    }

    /** A stack, and the route of the request that it served. */
    public record Sampled(StackTag stack, @Nullable String route) {}
}
