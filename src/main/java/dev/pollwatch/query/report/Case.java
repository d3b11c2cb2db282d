package dev.pollwatch.query.report;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The worst example of a finding: where and when to look. */
record Case(
        String service,
        String host,
        String bootId,
        String kind,
        long exampleStartNs,
        long exampleEndNs,
        long worst,
        String unit,
        @Nullable Long workerId,
        @Nullable Long taskId,
        @Nullable String segmentKey,
        @Nullable Long clockOffsetNs,
        String message,
        List<String> frames) {}
