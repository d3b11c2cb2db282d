package dev.pollwatch.ingest.discovery;

import dev.pollwatch.ingest.segment.Segment;
import dev.pollwatch.ingest.segment.SegmentFile;
import java.util.Objects;

/**
 * A segment that a listing showed for the first time.
 *
 * @param wanted false if it lies outside the time range. It still shows that its index is not missing
 * @param hasTwin whether it was there both as a {@code .bin} and as a {@code .bin.gz}
 */
record ListedSegment(Segment segment, boolean wanted, boolean hasTwin) {

    SegmentFile file() {
        return Objects.requireNonNull(segment.file());
    }
}
