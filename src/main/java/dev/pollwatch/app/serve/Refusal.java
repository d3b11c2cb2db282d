package dev.pollwatch.app.serve;

import dev.pollwatch.base.text.UsageException;
import java.io.IOException;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.eclipse.jetty.http.HttpStatus;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Why a request gets no answer, as an HTTP status and a sentence for the page. */
final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int status;

    Refusal(int status, String message) {
        super(message);
        this.status = status;
    }

    static Refusal badParameter(String name, @Nullable String problem) {
        return new Refusal(HttpStatus.BAD_REQUEST_400, "parameter '" + name + "': " + problem);
    }

    /** What to tell a client of any failure. */
    static Refusal of(Throwable failure) {
        Refusal refusal = ExceptionUtils.throwableOfType(failure, Refusal.class);
        Throwable unreadable = ObjectUtils.firstNonNull(
                ExceptionUtils.throwableOfType(failure, UsageException.class),
                ExceptionUtils.throwableOfType(failure, IOException.class));
        if (refusal != null) {
            return refusal;
        } else if (unreadable != null) {
            return new Refusal(
                    HttpStatus.SERVICE_UNAVAILABLE_503, "The tables cannot be read: " + unreadable.getMessage());
        }
        LoggerFactory.getLogger(Refusal.class).warn("A request failed", failure);
        return new Refusal(HttpStatus.INTERNAL_SERVER_ERROR_500, "The query failed. The server's log says why.");
    }

    int status() {
        return status;
    }
}
