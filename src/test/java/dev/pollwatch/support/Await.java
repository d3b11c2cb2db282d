package dev.pollwatch.support;

import java.time.Duration;
import java.util.concurrent.Callable;

/** Waits for something that another thread or process does. The limit is no measure of speed. */
public final class Await {
    private static final Duration LIMIT = Duration.ofMinutes(2);

    private Await() {}

    public static void until(String what, Callable<Boolean> condition) throws Exception {
        long deadlineNs = System.nanoTime() + LIMIT.toNanos();
        for (long pauseMs = 10; ; pauseMs = Math.min(2 * pauseMs, 200)) {
            long askedNs = System.nanoTime();
            if (condition.call()) {
                return;
            } else if (askedNs - deadlineNs > 0) {
                throw new AssertionError("gave up waiting until " + what);
            }
            // A costly question must leave time for the work that it asks about.
            Thread.sleep(
                    Math.max(pauseMs, Math.min(1000, (System.nanoTime() - askedNs) / 1_000_000)));
        }
    }
}
