package dev.pollwatch.trace.span;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the spans of one place in the code share. Their nature goes by the fields that they declare, so it is known
 * before a route is recorded.
 */
public record Callsite(String kind, String name, @Nullable String target, Nature nature) {
    /** The kind of every span that is entered and closed. */
    public static final String TRACING = "tracing";

    /** How far its fields show that a span is a request. */
    public enum Nature {
        /** Not at all, so it may be a loop. */
        PLAIN,
        /** It is one, unless it lies in another span. */
        NAMED,
        /** It is one, unless it lies in a span that is not plain. */
        SERVED
    }

    public boolean isSamePlace(Callsite other) {
        return name.equals(other.name) && Objects.equals(target, other.target);
    }
}
