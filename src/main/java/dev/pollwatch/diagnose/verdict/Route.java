package dev.pollwatch.diagnose.verdict;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the time of a route's requests went.
 *
 * @param steps each after its parent, and among siblings the longest first
 */
public record Route(
        String service,
        String route,
        long requests,
        double requestsPerSecond,
        @JsonUnwrapped Latency latency,
        List<Step> steps) {
    /**
     * The spans of one name under one parent.
     *
     * @param depth 1 for a child of the request
     */
    public record Step(
            String name,
            String parent,
            int depth,
            long spans,
            @JsonUnwrapped Latency latency) {}

    /**
     * How long some spans took in all and each, and the share of each {@link Part}.
     *
     * @param quantilesEstimated whether they come from a sample of the windows
     */
    public record Latency(
            long elapsedNs,
            @Nullable Long p50Ns,
            @Nullable Long p99Ns,
            boolean quantilesEstimated,
            long maxNs,
            double runningShare,
            double delayShare,
            double waitingShare,
            double unknownShare) {}
}
