package dev.pollwatch.ingest.segment;

import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.trace.TraceFacts;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A file whose head has been read, so that its process and its place in time are known.
 *
 * @param file null for an index that no file has
 * @param index or {@link SegmentKey#NONE}
 * @param openedNs its first monotonic time, or {@link TraceFacts#NO_TIME}
 * @param openedWallNs the same moment in wall time, or the best guess at it
 * @param dated whether that is better than the file's modification time
 */
@Stored
public record Segment(
        ProcessId process,
        @Nullable SegmentFile file,
        long index,
        long openedNs,
        long openedWallNs,
        boolean dated,
        boolean ambiguousKey) {

    /** Identifies a file by its key and its head. */
    public static Segment of(SegmentFile file, SegmentKey key, TraceFacts head) {
        Map<String, String> metadata = head.metadata();
        SegmentClock clock = SegmentClock.of(head, key, file.modifiedMs());
        long openedWallNs = Math.max(head.openedNs(), 0) + clock.offsetNs();
        return new Segment(
                key.process(metadata),
                file,
                key.index(),
                head.openedNs(),
                openedWallNs,
                clock.source() != SegmentClock.Source.FILE_TIME,
                key.isAmbiguous(metadata));
    }

    /** The same segment under the process that a sibling's metadata names. */
    public Segment namedBy(SegmentKey key, Map<String, String> metadata) {
        return new Segment(
                key.process(metadata), file, index, openedNs, openedWallNs, dated, key.isAmbiguous(metadata));
    }

    /** The same segment with another file, such as its twin. */
    public Segment in(SegmentFile other) {
        return new Segment(process, other, index, openedNs, openedWallNs, dated, ambiguousKey);
    }

    /** An index before this one that no file has. */
    public Segment missing(long missingIndex) {
        return new Segment(process, null, missingIndex, TraceFacts.NO_TIME, openedWallNs, dated, false);
    }

    /** Whether its first bytes gave a time, by which its copies can be known. */
    public boolean hasHead() {
        return openedNs != TraceFacts.NO_TIME;
    }

    public @Nullable String key() {
        return file == null ? null : file.key();
    }

    public long sizeBytes() {
        return file == null ? 0 : file.sizeBytes();
    }
}
