package dev.pollwatch.job.source;

import java.io.IOException;

/** A listing or a read has failed for longer than {@code pollwatch.retry-timeout}. */
public final class GaveUpException extends IOException {
    private static final long serialVersionUID = 1L;

    GaveUpException(String message, Throwable cause) {
        super(message, cause);
    }
}
