package dev.pollwatch.rebuild.pass;

import org.jspecify.annotations.Nullable;

/** The route that a task was serving, by monotonic time. Null outside any span. */
public interface Routes {
    @Nullable
    String at(long task, long timeNs);

    /** The route that took most of a poll. */
    @Nullable
    String during(long task, long fromNs, long toNs);
}
