package dev.pollwatch.summary;

import java.util.Locale;

/** What a span is to its service. */
public enum Role {
    /** What the service is judged by. It has no parent. */
    REQUEST,
    /** A part of a request, which ended before that did. */
    STEP,
    /** What lasts for a connection or a task. The spans in it are requests. */
    LOOP,
    /** What a request began, and did not wait for. */
    BACKGROUND;

    private final String text = name().toLowerCase(Locale.ROOT);

    /** Release 0.2 stored no role. */
    public static Role ofFormat2(boolean hasParent) {
        return hasParent ? STEP : REQUEST;
    }

    @Override
    public String toString() {
        return text;
    }
}
