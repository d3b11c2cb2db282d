package dev.pollwatch.stats;

import dev.pollwatch.trace.StackTag;
import org.jspecify.annotations.Nullable;

/**
 * A sampled allocation, or its free.
 *
 * @param bytes scaled up from the sampling rate; negative for a free
 */
public record Allocation(long wallNs, StackTag stack, @Nullable String route, long bytes) {}
