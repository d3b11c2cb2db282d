package dev.pollwatch.query.report;

import dev.pollwatch.query.Database;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The slots of time that all charts share. Each holds whole windows. */
record TimeAxis(long startNs, long stepNs, int slots) {
    private static final int MAX_SLOTS = 90;
    private static final long SECOND_NS = 1_000_000_000;
    private static final List<Integer> ROUND_SECONDS =
            List.of(1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400);

    private record Range(
            @Nullable Long firstNs,
            @Nullable Long lastNs,
            @Nullable Long windowNs) {}

    static TimeAxis read(Database database) {
        Range range = database.one(Range.class, """
                        SELECT min(window_start_ns) AS first_ns, max(window_start_ns) AS last_ns,
                          max(window_ns) AS window_ns
                        FROM (SELECT window_start_ns, window_ns FROM raw_worker_windows
                          UNION ALL SELECT window_start_ns, window_ns FROM raw_spawn_windows)""");
        if (range.firstNs() == null || range.lastNs() == null || range.windowNs() == null) {
            return new TimeAxis(0, SECOND_NS, 0);
        }
        return covering(range.firstNs(), range.lastNs(), range.windowNs());
    }

    static TimeAxis covering(long firstNs, long lastNs, long windowNs) {
        // Rounding the start down can add one slot.
        long leastStepNs = (lastNs - firstNs) / (MAX_SLOTS - 1) + 1;
        long windows = (leastStepNs + windowNs - 1) / windowNs;
        long stepNs = ROUND_SECONDS.stream()
                .map(seconds -> seconds * SECOND_NS)
                .filter(step -> windows > 1 && step >= leastStepNs && step % windowNs == 0)
                .findFirst()
                .orElse(windows * windowNs);
        long startNs = Math.floorDiv(firstNs, stepNs) * stepNs;
        return new TimeAxis(startNs, stepNs, (int) ((lastNs - startNs) / stepNs) + 1);
    }

    /** SQL for the slot of a time. */
    String slotOf(String timeNs) {
        return "((" + timeNs + " - " + startNs + ") // " + stepNs + ")";
    }
}
