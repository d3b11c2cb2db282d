package dev.pollwatch.analyze;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a list, in wall time.
 *
 * @param task null unless the case is about a poll
 * @param values what was judged, by JSON key
 */
public record Occurrence(
        long startNs,
        long endNs,
        int worker,
        @Nullable Long task,
        @Nullable String location,
        Map<String, Number> values) {
    static Occurrence ofWorker(long startNs, long endNs, int worker) {
        return new Occurrence(startNs, endNs, worker, null, null, new LinkedHashMap<>());
    }

    static Occurrence ofTask(
            long startNs, long endNs, int worker, long task, @Nullable String location) {
        return new Occurrence(startNs, endNs, worker, task, location, new LinkedHashMap<>());
    }

    Occurrence with(String key, Number value) {
        values.put(key, value);
        return this;
    }
}
