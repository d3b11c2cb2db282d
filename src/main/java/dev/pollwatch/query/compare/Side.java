package dev.pollwatch.query.compare;

import org.jspecify.annotations.Nullable;

/**
 * What one side of a comparison holds.
 *
 * @param pollsPerWorkerSecond its load; null if no worker time was observed
 */
public record Side(
        String selector,
        long hosts,
        long windows,
        long polls,
        @Nullable Double pollsPerWorkerSecond) {}
