package dev.pollwatch.job.source;

import dev.pollwatch.segment.Step;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Hands out pending steps. A reader stays with one timeline until it has nothing pending: its steps
 * then arrive in order, and few processes hold events in state at the same time.
 */
final class StepAssigner {
    private final Map<Long, TreeMap<Long, Step>> byTimeline = new LinkedHashMap<>();
    private final Map<Integer, Long> timelineByReader = new HashMap<>();
    private volatile long count;
    private volatile long bytes;

    void add(Step step) {
        byTimeline
                .computeIfAbsent(step.timeline(), timeline -> new TreeMap<>())
                .put(step.number(), step);
        account(step, 1);
    }

    @Nullable Step next(int reader) {
        Long timeline = timelineByReader.get(reader);
        if (timeline == null) {
            timeline =
                    byTimeline.keySet().stream()
                            .filter(one -> !timelineByReader.containsValue(one))
                            .findFirst()
                            .orElse(null);
        }
        TreeMap<Long, Step> steps = byTimeline.get(timeline);
        if (timeline == null || steps == null) {
            return null;
        }
        Step step = steps.pollFirstEntry().getValue();
        account(step, -1);
        if (steps.isEmpty()) {
            byTimeline.remove(timeline);
            timelineByReader.remove(reader);
        } else {
            timelineByReader.put(reader, timeline);
        }
        return step;
    }

    void release(int reader) {
        timelineByReader.remove(reader);
    }

    /** Segments from before {@code floorMs} are behind the watermark anyway, and cannot hold it. */
    long oldestMs(long floorMs) {
        return byTimeline.values().stream()
                .mapToLong(steps -> StepSplit.openedMs(steps.firstEntry().getValue()))
                .filter(openedMs -> openedMs >= floorMs)
                .min()
                .orElse(Long.MAX_VALUE);
    }

    List<Step> pending() {
        return byTimeline.values().stream().flatMap(steps -> steps.values().stream()).toList();
    }

    long count() {
        return count;
    }

    long bytes() {
        return bytes;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes, and only gauges read.
    private void account(Step step, int sign) {
        count += sign;
        bytes += sign * step.bytesToRead();
    }
}
