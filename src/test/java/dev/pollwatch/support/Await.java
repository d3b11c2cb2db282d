package dev.pollwatch.support;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;

/** Waits for something that another thread or process does. The limit is no measure of speed. */
public final class Await {
    private static final Duration LIMIT = Duration.ofSeconds(Long.getLong("pollwatch.test.patience", 120));

    private Await() {}

    /** The same, and on giving up shows how the last answer differed. */
    public static <T> void untilEqual(T expected, Callable<T> actual) throws Exception {
        AtomicReference<T> last = new AtomicReference<>();
        try {
            until("the answer is the expected one", () -> {
                last.set(actual.call());
                return expected.equals(last.get());
            });
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + "\nexpected " + expected + "\nlast was " + last.get(), e);
        }
    }

    public static void until(String what, Callable<Boolean> condition) throws Exception {
        until(what, LIMIT, condition);
    }

    public static void until(String what, Duration limit, Callable<Boolean> condition) throws Exception {
        long deadlineNs = System.nanoTime() + limit.toNanos();
        for (long pauseMs = 10; ; pauseMs = Math.min(2 * pauseMs, 200)) {
            long askedNs = System.nanoTime();
            if (condition.call()) {
                return;
            } else if (askedNs - deadlineNs > 0) {
                throw new AssertionError("gave up waiting until " + what);
            }
            // A costly question must leave time for the work that it asks about.
            Thread.sleep(Math.max(pauseMs, Math.min(1000, (System.nanoTime() - askedNs) / 1_000_000)));
        }
    }
}
