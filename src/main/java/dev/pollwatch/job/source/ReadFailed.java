package dev.pollwatch.job.source;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.segment.SegmentFile;
import org.apache.flink.api.connector.source.SourceEvent;

/** Tells the enumerator of a file that a reader gave up on, for a reason that may pass. */
final class ReadFailed implements SourceEvent {
    private static final long serialVersionUID = 1L;

    private final byte[] file;

    ReadFailed(SegmentFile file) {
        this.file = WireWriter.encode(file::write);
    }

    SegmentFile file() {
        return new WireReader(file).whole(SegmentFile::read);
    }
}
