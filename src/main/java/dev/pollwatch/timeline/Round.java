package dev.pollwatch.timeline;

import dev.pollwatch.segment.Ending;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/**
 * One release of a timeline's events.
 *
 * @param offsetNs wall time minus monotonic time, for what begins in this round
 * @param untilNs the time up to which the timeline has now been released
 * @param unsureUntilNs before this time a forced frontier may have hidden events
 * @param readyFromNs before this time wakes and spawns give no readiness, because of a break
 * @param reports whether every stage now hands in what it has gathered for the findings
 */
public record Round(
        long timeline,
        long number,
        long offsetNs,
        long untilNs,
        long unsureUntilNs,
        long readyFromNs,
        boolean reports,
        Ending ending) {

    public void write(WireWriter out) {
        out.i64(timeline)
                .i64(number)
                .i64(offsetNs)
                .i64(untilNs)
                .i64(unsureUntilNs)
                .i64(readyFromNs)
                .flag(reports)
                .name(ending);
    }

    public static Round read(WireReader in) {
        return new Round(
                in.i64(),
                in.i64(),
                in.i64(),
                in.i64(),
                in.i64(),
                in.i64(),
                in.flag(),
                in.name(Ending.class));
    }
}
