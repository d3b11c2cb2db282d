package dev.pollwatch.query.compare;

import org.jspecify.annotations.Nullable;

/**
 * What one side of a comparison holds.
 *
 * @param pollsPerWorkerSecond null if no worker time was observed
 * @param requests those of the routes that both sides have
 */
public record Side(
        String selector,
        long hosts,
        long windows,
        long polls,
        @Nullable Double pollsPerWorkerSecond,
        long requests,
        @Nullable Double requestsPerWorkerSecond) {}
