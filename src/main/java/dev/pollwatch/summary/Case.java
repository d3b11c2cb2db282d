package dev.pollwatch.summary;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a list, in wall time.
 *
 * @param task null unless the case is about a poll
 * @param values what was judged, by JSON key
 */
public record Case(
        long startNs,
        long endNs,
        int worker,
        @Nullable Long task,
        @Nullable String location,
        Map<String, Number> values) {
    static Case ofWorker(long startNs, long endNs, int worker) {
        return new Case(startNs, endNs, worker, null, null, new LinkedHashMap<>());
    }

    static Case ofTask(long startNs, long endNs, int worker, long task, @Nullable String location) {
        return new Case(startNs, endNs, worker, task, location, new LinkedHashMap<>());
    }

    Case with(String key, Number value) {
        values.put(key, value);
        return this;
    }
}
