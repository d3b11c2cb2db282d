package dev.pollwatch.trace;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of one batch that holds some timeline events, and all that is needed to decode it.
 *
 * @param gaps for each run of other frames between two events: where it begins and ends, in the halves of one number,
 *     and the time base after it
 */
record EventRange(
        int number,
        int from,
        int to,
        long timeBase,
        @Nullable EventReader[] types,
        char[] names,
        long[] gaps,
        int events,
        long firstNs,
        long lastNs,
        boolean sorted) {

    static final int MAX_EVENTS = 8192;

    /** How far the decoding of a range has come. */
    static final class Reading {
        final @Nullable EventReader[] types;
        final char[] names;
        long time;
        int nextName;

        private Reading(EventRange range) {
            types = range.types;
            names = range.names;
            time = range.timeBase;
        }
    }

    /** Fills an empty block with the range's events, in file order. The scan checked these bytes. */
    void decode(byte[] data, EventBlock block) {
        Cursor in = new Cursor(data, from, to);
        Reading reading = new Reading(this);
        int gap = 0;
        for (HotEvents.decode(in, reading, block); in.position < to; HotEvents.decode(in, reading, block)) {
            if (gap < gaps.length && in.position == gaps[gap] >>> Integer.SIZE) {
                in.position = (int) gaps[gap];
                reading.time = gaps[gap + 1];
                gap += 2;
            } else {
                decodeEvent(in, reading, block);
            }
        }
    }

    private void decodeEvent(Cursor in, Reading reading, EventBlock block) {
        in.skip(1);
        EventReader reader = Objects.requireNonNull(types[in.u16()]);
        if (reader.schema.timed()) {
            reading.time += in.u24();
        }
        reader.read(in);
        TimelineCollector event = (TimelineCollector) reader.collector;
        event.appendTo(block, reading.time, event.hasName() ? names[reading.nextName++] : Names.NONE);
    }
}
