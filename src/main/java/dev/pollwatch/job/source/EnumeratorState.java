package dev.pollwatch.job.source;

import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.ingest.segment.SegmentSplit;
import dev.pollwatch.job.run.Lineage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the enumerator stores.
 *
 * @param discovery a position per process, and no path per file
 * @param saltedTimelines the key of each timeline that has begun and not ended
 * @param pending splits that no reader has been given
 * @param range null in state that release 0.1.0 wrote
 * @param lineage null in state of an earlier format, and of a run that has not claimed its output
 */
@Stored(version = 3)
public record EnumeratorState(
        byte[] discovery,
        long[] saltedTimelines,
        List<SegmentSplit> pending,
        @Stored.Since(2) @Nullable TimeRange range,
        @Stored.Since(3) @Nullable Lineage lineage) {}
