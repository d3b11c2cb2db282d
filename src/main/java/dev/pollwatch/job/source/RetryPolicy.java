package dev.pollwatch.job.source;

import java.time.Duration;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.util.TimeUtils;

/** Decides whether a run of failures is still worth retrying, and how long to pause. */
final class RetryPolicy {
    private static final long FIRST_PAUSE_MS = 200;
    private static final long LONGEST_PAUSE_MS = 10_000;

    private final Duration timeout;
    private long failingSinceNs;
    private long pauseMs;

    RetryPolicy(Duration timeout) {
        this.timeout = timeout;
    }

    /** Returns the pause before the next try, or fails the job for good with the cause. */
    long failed(String what, Throwable cause) {
        if (isExhausted()) {
            // Restarting would only hide a lasting error behind a job that looks alive.
            throw new SuppressRestartsException(new GaveUpException(
                    what + " has failed for " + TimeUtils.formatWithHighestUnit(timeout) + ": " + cause.getMessage(),
                    cause));
        }
        if (pauseMs == 0) {
            failingSinceNs = System.nanoTime();
        }
        pauseMs = Math.min(LONGEST_PAUSE_MS, Math.max(FIRST_PAUSE_MS, 2 * pauseMs));
        return pauseMs;
    }

    /** Whether the next failure would fail the job. */
    boolean isExhausted() {
        return (pauseMs == 0 ? 0 : System.nanoTime() - failingSinceNs) >= timeout.toNanos();
    }

    /** Whether the last failure was the first of its run. */
    boolean justBegan() {
        return pauseMs == FIRST_PAUSE_MS;
    }

    void succeeded() {
        pauseMs = 0;
    }
}
