package dev.pollwatch.query.compare;

import org.jspecify.annotations.Nullable;

/** What was measured on one host in some consecutive windows: the unit of measurement. */
interface Block {
    int LEAST_FOR_P99 = 100;

    boolean isAfter();

    String host();

    /** Its polls, or its spans. */
    long count();

    /** Null if the block has too few to tell, or the metric is about something else. */
    @Nullable
    Double value(Metric metric);
}
