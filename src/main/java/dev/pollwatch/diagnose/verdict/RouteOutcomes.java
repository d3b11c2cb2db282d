package dev.pollwatch.diagnose.verdict;

import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** How many of a route's requests failed, and how many had not ended. */
final class RouteOutcomes {
    private static final int MAX_STEPS = 64;

    long failures;
    long withStatus;
    long open;
    long oldestOpenNs = Long.MAX_VALUE;
    private final Map<String, Long> openByStep = new TreeMap<>();

    void add(Sums.Spans requests) {
        failures += Objects.requireNonNullElse(requests.failures(), 0L);
        withStatus += Objects.requireNonNullElse(requests.withStatus(), 0L);
    }

    void add(Sums.Open requests) {
        open += requests.unfinished();
        oldestOpenNs = Math.min(oldestOpenNs, requests.oldestStartNs());
        if (requests.step() != null && (openByStep.size() < MAX_STEPS || openByStep.containsKey(requests.step()))) {
            openByStep.merge(requests.step(), requests.unfinished(), Long::sum);
        }
    }

    /** The step that over half of the open ones are in. */
    @Nullable
    String openStep() {
        return openByStep.entrySet().stream()
                .filter(step -> 2 * step.getValue() > open)
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(null);
    }
}
