package dev.pollwatch.base.text;

/** A mistake that the user can put right. Its message is one clear line, and needs no trace. */
public final class UsageException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public UsageException(String message) {
        super(message);
    }
}
