package dev.pollwatch.support;

import java.time.Duration;
import java.util.concurrent.Callable;

/** Waits for something that another thread or process does. The limit is no measure of speed. */
public final class Await {
    private static final Duration LIMIT = Duration.ofMinutes(2);

    private Await() {}

    public static void until(String what, Callable<Boolean> condition) throws Exception {
        long deadlineNs = System.nanoTime() + LIMIT.toNanos();
        for (long pauseMs = 10; !condition.call(); pauseMs = Math.min(2 * pauseMs, 300)) {
            if (System.nanoTime() - deadlineNs > 0) {
                throw new AssertionError("gave up waiting until " + what);
            }
            Thread.sleep(pauseMs);
        }
    }
}
