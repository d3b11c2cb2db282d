package dev.pollwatch.trace;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A stretch of one batch that holds some timeline events, and all that is needed to decode it. */
record Run(
        int number,
        int from,
        int to,
        long timeBase,
        @Nullable EventPlan[] types,
        char[] names,
        int events,
        long firstNs,
        long lastNs,
        boolean sorted) {

    static final int MAX_EVENTS = 8192;

    /** How far the decoding of a run has come. */
    static final class Reading {
        final @Nullable EventPlan[] types;
        final char[] names;
        long time;
        int nextName;

        private Reading(Run run) {
            types = run.types;
            names = run.names;
            time = run.timeBase;
        }
    }

    /** Fills an empty block with the run's events, in file order. The scan checked these bytes. */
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
        EventPlan plan = Objects.requireNonNull(types[in.u16()]);
        if (plan.schema.timed()) {
            reading.time += in.u24();
        }
        if (plan.read(in) && plan.role.inTimeline()) {
            plan.appendTo(
                    block,
                    reading.time,
                    plan.nameSlot() < 0 ? Names.NONE : names[reading.nextName++]);
        }
    }
}
