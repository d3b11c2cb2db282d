package dev.pollwatch.ingest.segment;

import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.trace.TraceFacts;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What became of one segment: its row in the table of segments.
 *
 * @param content null if no byte of it was decoded
 * @param seam whether it borders on events that were read on another timeline
 * @param repeated whether an earlier run has written this same row
 * @param earlierEvents how many of its first events were stored from a part of it, and skipped
 */
public record SegmentFate(
        Segment segment,
        SegmentStatus status,
        @Nullable String problem,
        @Nullable Content content,
        Anomalies anomalies,
        boolean seam,
        boolean repeated,
        long earlierEvents) {
    private static final int VERSION = 2;

    /**
     * What a segment held. Times are monotonic, and {@link TraceFacts#NO_TIME} without events.
     *
     * @param attributesListed what the options that it was read with add to the harmless keys
     */
    public record Content(
            long inflatedBytes,
            long events,
            long firstNs,
            long lastNs,
            @Nullable Boolean complete,
            SegmentClock clock,
            Map<String, String> metadata,
            List<String> attributesListed,
            List<String> attributesLeftOut) {
        private static final int VERSION = 2;

        public Content {
            metadata = Secrets.scrubMetadata(metadata);
        }

        void write(WireWriter out) {
            out.part(
                    VERSION,
                    fields -> {
                        fields.i64(inflatedBytes)
                                .i64(events)
                                .i64(firstNs)
                                .i64(lastNs)
                                .optional(complete, (label, to) -> to.flag(label));
                        clock.write(fields);
                        fields.textMap(metadata).texts(attributesListed).texts(attributesLeftOut);
                    });
        }

        static Content read(WireReader in) {
            return in.part(
                    Content.class,
                    VERSION,
                    version ->
                            new Content(
                                    in.i64(),
                                    in.i64(),
                                    in.i64(),
                                    in.i64(),
                                    in.optional(WireReader::flag),
                                    SegmentClock.read(in),
                                    in.textMap(),
                                    version >= 2 ? in.texts() : List.of(),
                                    version >= 2 ? in.texts() : List.of()));
        }
    }

    public long events() {
        return content == null ? 0 : content.events;
    }

    public @Nullable Long startWallNs() {
        return content == null || content.firstNs == TraceFacts.NO_TIME
                ? null
                : content.firstNs + content.clock.offsetNs();
    }

    public @Nullable Long endWallNs() {
        return content == null || content.lastNs == TraceFacts.NO_TIME
                ? null
                : content.lastNs + content.clock.offsetNs();
    }

    /** The wall time that it is filed under, even if it has no events. */
    public long filedAtNs() {
        return Objects.requireNonNullElse(startWallNs(), segment.openedWallNs());
    }

    /** The same report under the clock that its process settled on. */
    public SegmentFate withClock(SegmentClock clock) {
        Content timed =
                content == null
                        ? null
                        : new Content(
                                content.inflatedBytes,
                                content.events,
                                content.firstNs,
                                content.lastNs,
                                content.complete,
                                clock,
                                content.metadata,
                                content.attributesListed,
                                content.attributesLeftOut);
        return new SegmentFate(
                segment, status, problem, timed, anomalies, seam, repeated, earlierEvents);
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    segment.write(fields);
                    fields.name(status).optionalText(problem).optional(content, Content::write);
                    anomalies.write(fields);
                    fields.flag(seam).flag(repeated).i64(earlierEvents);
                });
    }

    public static SegmentFate read(WireReader in) {
        return in.part(
                SegmentFate.class,
                VERSION,
                version ->
                        new SegmentFate(
                                Segment.read(in),
                                in.name(SegmentStatus.class),
                                in.optionalText(),
                                in.optional(Content::read),
                                Anomalies.read(in),
                                in.flag(),
                                in.flag(),
                                version >= 2 ? in.i64() : 0));
    }
}
