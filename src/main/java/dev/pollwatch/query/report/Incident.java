package dev.pollwatch.query.report;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The findings of one kind about one subject, across windows and hosts.
 *
 * @param frozen whether a runtime stalled for a second or more within one finding
 * @param hosts the worst few
 * @param functions where the most worker time went
 * @param activeSlots the slots of the {@link TimeAxis} in which it went on
 */
record Incident(
        String title,
        String kind,
        String severity,
        boolean frozen,
        long longestStallNs,
        String service,
        @Nullable String spawnLoc,
        @Nullable String runtime,
        List<String> functions,
        List<String> hosts,
        long hostCount,
        long startNs,
        long endNs,
        List<Figure> figures,
        List<Long> activeSlots,
        List<Example> examples) {

    /** A labelled value, ready to print. */
    record Figure(String label, String value) {}

    /** The worst case on one host. Its stack runs from the leaf to the root. */
    record Example(
            String host,
            long startNs,
            String worst,
            String message,
            List<String> stack,
            @Nullable String link) {}

    /** The worst of all. */
    Example example() {
        return examples.get(0);
    }

    boolean isProblem() {
        return !kind.equals("incomplete_data") && (frozen || !severity.equals("info"));
    }

    boolean blamesKernel() {
        return kind.equals("kernel_wait") || kind.equals("cpu_contention");
    }
}
