package dev.pollwatch.job.source;

import dev.pollwatch.segment.SegmentSplit;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.List;

/**
 * What the enumerator stores.
 *
 * @param discovery a position per process, and no path per file
 * @param pending splits that no reader has been given
 */
public record EnumeratorState(byte[] discovery, List<SegmentSplit> pending) {

    void write(WireWriter out) {
        out.bytes(discovery).list(pending, SegmentSplit::write);
    }

    static EnumeratorState read(WireReader in) {
        return new EnumeratorState(in.bytes(), in.list(SegmentSplit::read));
    }
}
