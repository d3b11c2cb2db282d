package dev.pollwatch.job.source;

import dev.pollwatch.ingest.segment.SegmentSplit;
import org.apache.flink.api.connector.source.SourceSplit;

/** A split as Flink's source API sees it. A reader emits one whole or not at all, so it has no position. */
public record SegmentSourceSplit(SegmentSplit split) implements SourceSplit {

    /** The same for all. Flink keeps metrics per id, even for finished splits, and they would fill the heap. */
    @Override
    public String splitId() {
        return "splits";
    }

    /** When its segment opened, or the end of time for a marker. */
    static long openedMs(SegmentSplit split) {
        return split.segment() == null ? Long.MAX_VALUE : split.segment().openedWallNs() / 1_000_000;
    }
}
