package dev.pollwatch.query;

import java.util.regex.Pattern;

/** Tells an application's functions from those of the standard library, Tokio and the recorder. */
public final class Frames {
    private static final Pattern LIBRARY =
            Pattern.compile(
                    "<*(&|dyn )?(std|core|alloc|tokio|mio|tracing\\w*|futures\\w*|dial9\\w*|parking_lot\\w*)::");

    private Frames() {}

    public static boolean isOwn(String frame) {
        return frame.contains("::") && !LIBRARY.matcher(frame).lookingAt();
    }
}
