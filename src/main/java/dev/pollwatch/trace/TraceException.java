package dev.pollwatch.trace;

/** Unwinds the decoder from a bad frame. It never leaves this package: callers get a Damage. */
final class TraceException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final Damage.Kind kind;

    TraceException(Damage.Kind kind, String cause) {
        super(cause, null, false, false);
        this.kind = kind;
    }

    static TraceException corrupt(String cause) {
        return new TraceException(Damage.Kind.CORRUPT, cause);
    }

    Damage at(int frameOffset) {
        boolean placed = kind != Damage.Kind.UNSUPPORTED || frameOffset > 0;
        return new Damage(kind, getMessage() + (placed ? " at byte " + frameOffset : ""));
    }
}
