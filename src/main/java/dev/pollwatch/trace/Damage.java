package dev.pollwatch.trace;

/** Why a trace could not be read to its end. What came before the damage is kept. */
public record Damage(Kind kind, String problem) {

    /** The sorts of damage. */
    public enum Kind {
        TRUNCATED,
        CORRUPT,
        UNSUPPORTED,
        TOO_LARGE,
        UNREADABLE
    }
}
