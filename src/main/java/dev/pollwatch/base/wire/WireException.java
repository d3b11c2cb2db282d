package dev.pollwatch.base.wire;

/** A payload that is not what a {@link WireWriter} would have written. */
public final class WireException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public WireException(String message) {
        super(message);
    }
}
