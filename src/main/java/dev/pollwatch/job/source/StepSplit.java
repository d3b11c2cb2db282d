package dev.pollwatch.job.source;

import dev.pollwatch.segment.Step;
import org.apache.flink.api.connector.source.SourceSplit;

/**
 * A step as Flink's source API sees it. A reader emits one whole or not at all, so it has no
 * position.
 */
public record StepSplit(Step step) implements SourceSplit {

    /**
     * The same for all. Flink keeps metrics per id, even for finished splits, and they would fill
     * the heap.
     */
    @Override
    public String splitId() {
        return "steps";
    }

    /** When its segment opened, or the end of time for a marker. */
    static long openedMs(Step step) {
        return step.segment() == null ? Long.MAX_VALUE : step.segment().openedWallNs() / 1_000_000;
    }
}
