package dev.pollwatch.stats;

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
    /** A stack, and the route of the request that it served. */
    public record Sampled(StackTag stack, @Nullable String route) {}
}
