package dev.pollwatch.segment;

import dev.pollwatch.trace.Damage;
import java.util.Locale;

/** What became of a segment. */
public enum SegmentStatus {
    OK,
    TRUNCATED,
    CORRUPT,
    UNSUPPORTED,
    TOO_LARGE,
    UNREADABLE,
    DUPLICATE,
    MISSING,
    LATE;

    public static SegmentStatus of(Damage damage) {
        return valueOf(damage.kind().name());
    }

    /** Whether the file itself was damaged or refused. */
    public boolean isDamage() {
        return this == TRUNCATED
                || this == CORRUPT
                || this == UNSUPPORTED
                || this == TOO_LARGE
                || this == UNREADABLE;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
