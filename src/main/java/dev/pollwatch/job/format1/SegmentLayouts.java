package dev.pollwatch.job.format1;

import static dev.pollwatch.base.wire.Layout.FLAG;
import static dev.pollwatch.base.wire.Layout.I64;
import static dev.pollwatch.base.wire.Layout.TEXT;
import static dev.pollwatch.base.wire.Layout.all;
import static dev.pollwatch.base.wire.Layout.list;
import static dev.pollwatch.base.wire.Layout.optional;
import static dev.pollwatch.base.wire.Layout.part;
import static dev.pollwatch.base.wire.Layout.times;

import dev.pollwatch.base.wire.Layout;
import java.util.function.LongConsumer;

/** Format 1's segments, splits and discovery. Each constant is named after the class that reads it. */
final class SegmentLayouts {
    static final Layout PROCESS_ID = part(TEXT, TEXT, TEXT);
    static final Layout SEGMENT_CLOCK = part(TEXT, I64);
    static final Layout ANOMALIES = part(list(TEXT, I64));

    private static final Layout SEGMENT_FILE = part(TEXT, optional(TEXT), TEXT, I64, I64, optional(TEXT));
    private static final Layout SEGMENT = part(PROCESS_ID, optional(SEGMENT_FILE), I64, I64, I64, FLAG, FLAG);
    private static final Layout CONTENT = part(times(4, I64), optional(FLAG), SEGMENT_CLOCK, list(TEXT, TEXT));

    static final Layout SEGMENT_REPORT = part(SEGMENT, TEXT, optional(TEXT), optional(CONTENT), ANOMALIES, FLAG, FLAG);

    private static final Layout SEEN_FILES = part(list(TEXT, I64, I64, I64, list(I64, I64)));

    private SegmentLayouts() {}

    /** A split, whose timeline is shown to a listener. */
    static Layout split(LongConsumer timelines) {
        return part(timeline(timelines), I64, optional(SEGMENT), TEXT, optional(TEXT), FLAG, FLAG, list(TEXT), TEXT);
    }

    /** Discovery's state. The listener is shown each timeline that has had a split. */
    static Layout discovery(LongConsumer begun) {
        Layout processCursor = (in, out) -> {
            long timeline = in.i64();
            all(SEGMENT, I64).copy(in, out.i64(timeline));
            long nextSplit = in.i64();
            all(FLAG, FLAG, I64, list(SEGMENT, FLAG, I64)).copy(in, out.i64(nextSplit));
            if (nextSplit > 0) {
                begun.accept(timeline);
            }
        };
        Layout planner = part(I64, list(TEXT, part(processCursor)), list(I64, I64));
        return part(FLAG, list(TEXT, I64), SEEN_FILES, planner);
    }

    private static Layout timeline(LongConsumer listener) {
        return (in, out) -> {
            long timeline = in.i64();
            listener.accept(timeline);
            out.i64(timeline);
        };
    }
}
