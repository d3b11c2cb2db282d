package dev.pollwatch.stats;

import dev.pollwatch.segment.Anomalies;
import dev.pollwatch.segment.SegmentReport;
import dev.pollwatch.timeline.Round;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What one stage has gathered about a timeline since its last report. */
public final class PartialStats {
    public final Windows windows = new Windows();
    public final Anomalies anomalies = new Anomalies();
    public final List<PollEvidence> polls = new ArrayList<>();

    /** Scheduling delays from 1 ms up. */
    public final Intervals waits = new Intervals();

    /** Stretches from 10 ms up in which a runtime started no poll. */
    public final Intervals stalls = new Intervals();

    /** The segments that began to arrive, by split. */
    public final Map<Long, SegmentReport> segments = new TreeMap<>();

    public @Nullable NotableRows notable;

    private long timeline;
    private long roundNumber;
    private @Nullable Progress progress;

    public long timeline() {
        return timeline;
    }

    public long roundNumber() {
        return roundNumber;
    }

    /** Only the sequencer's partial has this. */
    public @Nullable Progress progress() {
        return progress;
    }

    PartialStats close(Round round, @Nullable Progress reached) {
        timeline = round.timeline();
        roundNumber = round.number();
        progress = reached;
        return this;
    }

    public void write(WireWriter out) {
        windows.write(out.i64(timeline).i64(roundNumber));
        anomalies.write(out);
        waits.write(out.list(polls, PollEvidence::write));
        stalls.write(out);
        out.list(
                segments.entrySet(),
                (segment, to) -> segment.getValue().write(to.i64(segment.getKey())));
        out.optional(notable, NotableRows::write).optional(progress, Progress::write);
    }

    public static PartialStats read(WireReader in) {
        PartialStats partial = new PartialStats();
        partial.timeline = in.i64();
        partial.roundNumber = in.i64();
        partial.windows.restore(in);
        partial.anomalies.addAll(Anomalies.read(in));
        partial.polls.addAll(in.list(PollEvidence::read));
        partial.waits.restore(in);
        partial.stalls.restore(in);
        in.each(() -> partial.segments.put(in.i64(), SegmentReport.read(in)));
        partial.notable = in.optional(NotableRows::read);
        partial.progress = in.optional(Progress::read);
        return partial;
    }
}
