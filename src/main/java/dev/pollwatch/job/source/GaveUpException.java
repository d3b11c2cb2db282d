package dev.pollwatch.job.source;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The job cannot go on, and a restart would not help. Its message is one clear line. */
public final class GaveUpException extends IOException {
    private static final long serialVersionUID = 1L;

    public GaveUpException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
