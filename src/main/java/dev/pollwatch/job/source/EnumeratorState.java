package dev.pollwatch.job.source;

import dev.pollwatch.segment.SegmentSplit;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.List;

/**
 * What the enumerator stores.
 *
 * @param discovery a position per process, and no path per file
 * @param saltedTimelines the key of each timeline that has begun and not ended
 * @param pending splits that no reader has been given
 */
public record EnumeratorState(
        byte[] discovery, long[] saltedTimelines, List<SegmentSplit> pending) {
    private static final int VERSION = 1;

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.bytes(discovery)
                                .i64s(saltedTimelines)
                                .list(pending, SegmentSplit::write));
    }

    static EnumeratorState read(WireReader in) {
        return in.part(
                EnumeratorState.class,
                VERSION,
                version -> new EnumeratorState(in.bytes(), in.i64s(), in.list(SegmentSplit::read)));
    }
}
