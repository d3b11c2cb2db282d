package dev.pollwatch.ingest.segment;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One unit of work for a reader: a segment to read or to report, a marker, or both.
 *
 * <p>A timeline is a process as one run of the job follows it. Its splits are numbered from 0, and
 * carry all that was decided about them, so they can be replayed without their planner.
 *
 * @param verdict {@code OK} or {@code LATE} to read the segment; any other is just reported
 * @param note what to say about the verdict
 * @param midBoot whether the process ran before this segment, unseen by this timeline
 * @param seam whether it borders on events that were read on another timeline
 */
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
    private static final int VERSION = 2;

    public static SegmentSplit marker(long timeline, long number, Ending ending) {
        return new SegmentSplit(
                timeline,
                number,
                null,
                SegmentStatus.OK,
                null,
                false,
                false,
                Earlier.NOTHING,
                ending);
    }

    /** The same split under another id for its timeline. */
    public SegmentSplit in(long otherTimeline) {
        return new SegmentSplit(
                otherTimeline, number, segment, verdict, note, midBoot, seam, earlier, ending);
    }

    public SegmentSplit endingIn(Ending other) {
        return new SegmentSplit(
                timeline, number, segment, verdict, note, midBoot, seam, earlier, other);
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

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    fields.i64(timeline)
                            .i64(number)
                            .optional(segment, Segment::write)
                            .name(verdict)
                            .optionalText(note);
                    fields.flag(midBoot)
                            .flag(seam)
                            .list(
                                    earlier.reported(),
                                    (SegmentStatus status, WireWriter to) -> to.name(status))
                            .list(earlier.cutSizes(), (Long size, WireWriter to) -> to.i64(size))
                            .i64(earlier.events())
                            .name(ending);
                });
    }

    public static SegmentSplit read(WireReader in) {
        return in.part(
                SegmentSplit.class,
                VERSION,
                version ->
                        new SegmentSplit(
                                in.i64(),
                                in.i64(),
                                in.optional(Segment::read),
                                in.name(SegmentStatus.class),
                                in.optionalText(),
                                in.flag(),
                                in.flag(),
                                new Earlier(
                                        Set.copyOf(in.list(from -> from.name(SegmentStatus.class))),
                                        version >= 2 ? in.list(WireReader::i64) : List.of(),
                                        version >= 2 ? in.i64() : 0),
                                in.name(Ending.class)));
    }
}
