package dev.pollwatch.job.source;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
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
public record EnumeratorState(
        byte[] discovery,
        long[] saltedTimelines,
        List<SegmentSplit> pending,
        @Nullable TimeRange range,
        @Nullable Lineage lineage) {
    private static final int VERSION = 3;

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.bytes(discovery)
                                .i64s(saltedTimelines)
                                .list(pending, SegmentSplit::write)
                                .optional(range, TimeRange::write)
                                .optional(lineage, Lineage::write));
    }

    static EnumeratorState read(WireReader in) {
        return in.part(
                EnumeratorState.class,
                VERSION,
                version ->
                        new EnumeratorState(
                                in.bytes(),
                                in.i64s(),
                                in.list(SegmentSplit::read),
                                version >= 2 ? in.optional(TimeRange::read) : null,
                                version >= 3 ? in.optional(Lineage::read) : null));
    }
}
