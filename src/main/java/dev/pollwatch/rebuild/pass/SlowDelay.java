package dev.pollwatch.rebuild.pass;

import dev.pollwatch.summary.Stretch;

/**
 * A ready task's long wait for the worker that then polled it.
 *
 * @param waker the task that woke it, or 0
 */
public record SlowDelay(Stretch time, long offsetNs, int worker, int origin, long waker) {}
