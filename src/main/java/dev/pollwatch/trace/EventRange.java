package dev.pollwatch.trace;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A stretch of one batch that holds some timeline events, and all that is needed to decode it. */
record EventRange(
        int number,
        int from,
        int to,
        long timeBase,
        @Nullable EventReader[] types,
        char[] names,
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

    /**
     * Fills an empty block with the range's events, in file order. The scan checked these bytes.
     */
    void decode(byte[] data, EventBlock block) {
        Cursor in = new Cursor(data, from, to);
        Reading reading = new Reading(this);
        for (HotEvents.decode(in, reading, block);
                in.position < to;
                HotEvents.decode(in, reading, block)) {
            int tag = in.u8();
            if (tag == Frames.EVENT) {
                decodeEvent(in, reading, block);
            } else if (tag == Frames.TIME_RESET) {
                reading.time = in.u64();
            } else {
                Frames.skip(tag, in);
            }
        }
    }

    private void decodeEvent(Cursor in, Reading reading, EventBlock block) {
        EventReader reader = Objects.requireNonNull(types[in.u16()]);
        if (reader.schema.timed()) {
            reading.time += in.u24();
        }
        if (reader.read(in) && reader.role.inTimeline()) {
            reader.appendTo(
                    block,
                    reading.time,
                    reader.nameSlot() < 0 ? Names.NONE : names[reading.nextName++]);
        }
    }
}
