package dev.pollwatch.rebuild.pass;

import dev.pollwatch.trace.StackTag;
import org.jspecify.annotations.Nullable;

/**
 * A sampled allocation, or its free.
 *
 * @param allocatedNs when it was allocated
 * @param stack null for a free whose allocation was not seen
 * @param bytes scaled up from the sampling rate; negative for a free
 */
public record Allocation(
        long wallNs,
        long allocatedNs,
        @Nullable StackTag stack,
        @Nullable String route,
        long bytes) {}
