package dev.pollwatch.diagnose;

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
public final class Digest {
    final Windows windows = new Windows();
    final Anomalies anomalies = new Anomalies();
    final List<PollEvidence> polls = new ArrayList<>();

    /** Scheduling delays from 1 ms up. */
    final Spans waits = new Spans();

    /** Stretches from 10 ms up in which a runtime started no poll. */
    final Spans stalls = new Spans();

    /** The segments that began to arrive, by step. */
    final Map<Long, SegmentReport> segments = new TreeMap<>();

    @Nullable NotableRows notable;

    private long timeline;
    private long roundNumber;
    private @Nullable Progress progress;

    public long timeline() {
        return timeline;
    }

    public long roundNumber() {
        return roundNumber;
    }

    /** Only the sequencer's digest has this. */
    public @Nullable Progress progress() {
        return progress;
    }

    Digest close(Round round, @Nullable Progress reached) {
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

    public static Digest read(WireReader in) {
        Digest digest = new Digest();
        digest.timeline = in.i64();
        digest.roundNumber = in.i64();
        digest.windows.restore(in);
        digest.anomalies.addAll(Anomalies.read(in));
        digest.polls.addAll(in.list(PollEvidence::read));
        digest.waits.restore(in);
        digest.stalls.restore(in);
        in.each(() -> digest.segments.put(in.i64(), SegmentReport.read(in)));
        digest.notable = in.optional(NotableRows::read);
        digest.progress = in.optional(Progress::read);
        return digest;
    }
}
