package dev.pollwatch.diagnose.polls;

import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.StackCounts;
import dev.pollwatch.summary.Stretch;
import org.jspecify.annotations.Nullable;

/**
 * Up to a second of one task's spinning.
 *
 * @param loop the whole loop so far, whose value is its length
 * @param first whether the loop began with this part
 * @param heldNs what this part took of a worker
 */
record Spin(
        Stretch time,
        Example loop,
        boolean first,
        long polls,
        long heldNs,
        StackCounts stacks,
        @Nullable String route) {}
