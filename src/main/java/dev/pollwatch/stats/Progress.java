package dev.pollwatch.stats;

import dev.pollwatch.timeline.ProcessView;
import dev.pollwatch.timeline.Round;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.Map;

/**
 * How far a timeline has come at a report.
 *
 * @param otherDigests how many workers and shards report in this round
 * @param drainedUntilNs before this time no event can be stranded in a thread's buffer
 * @param likelyDrainedUntilNs the same by a guess that no later segment has borne out yet
 * @param lastStartsNs when each runtime last started a poll
 */
public record Progress(
        Round round,
        ProcessView view,
        int otherDigests,
        boolean closesSplit,
        long drainedUntilNs,
        long likelyDrainedUntilNs,
        Map<String, Long> lastStartsNs) {

    void write(WireWriter out) {
        round.write(out);
        view.write(out);
        out.i32(otherDigests)
                .flag(closesSplit)
                .i64(drainedUntilNs)
                .i64(likelyDrainedUntilNs)
                .countMap(lastStartsNs);
    }

    static Progress read(WireReader in) {
        return new Progress(
                Round.read(in),
                ProcessView.read(in),
                in.i32(),
                in.flag(),
                in.i64(),
                in.i64(),
                in.countMap());
    }
}
