package dev.pollwatch.ingest.segment;

import dev.pollwatch.base.wire.Stored;
import org.jspecify.annotations.Nullable;

/**
 * One unit of work for a reader: a segment to read or to report, a marker, or both.
 *
 * <p>A timeline is a process as one run of the job follows it. Its splits are numbered from 0, and carry all that was
 * decided about them, so they can be replayed without their planner.
 *
 * @param verdict {@code OK} or {@code LATE} to read the segment; any other is just reported
 * @param note what to say about the verdict
 * @param midBoot whether the process ran before this segment, unseen by this timeline
 * @param seam whether it borders on events that were read on another timeline
 */
@Stored(version = 2)
public record SegmentSplit(
        long timeline,
        long number,
        @Nullable Segment segment,
        SegmentStatus verdict,
        @Nullable String note,
        boolean midBoot,
        boolean seam,
        Earlier earlier,
        Ending ending) {

    public static SegmentSplit marker(long timeline, long number, Ending ending) {
        return new SegmentSplit(timeline, number, null, SegmentStatus.OK, null, false, false, Earlier.NOTHING, ending);
    }

    /** The same split under another id for its timeline. */
    public SegmentSplit in(long otherTimeline) {
        return new SegmentSplit(otherTimeline, number, segment, verdict, note, midBoot, seam, earlier, ending);
    }

    public SegmentSplit endingIn(Ending other) {
        return new SegmentSplit(timeline, number, segment, verdict, note, midBoot, seam, earlier, other);
    }

    /** The file to read, if this split reads one. */
    public @Nullable SegmentFile file() {
        return segment != null && (verdict == SegmentStatus.OK || verdict == SegmentStatus.LATE)
                ? segment.file()
                : null;
    }

    public long bytesToRead() {
        SegmentFile file = file();
        return file == null ? 0 : file.sizeBytes();
    }
}
