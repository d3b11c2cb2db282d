package dev.pollwatch.findings;

import dev.pollwatch.stats.PollEvidence;
import dev.pollwatch.stats.ProcessReducer;
import dev.pollwatch.stats.Progress;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import org.jspecify.annotations.Nullable;

/** A long or open poll, while the harm that it does is still coming in. */
final class WatchedPoll {
    private static final int VERSION = 1;

    final @Nullable String segmentKey;
    PollEvidence poll;
    long waitedNs;
    long stalledNs;

    /** Whether its harm is final, and it only waits for its window to close. */
    boolean settled;

    // What stuck-worker rows have said so far, since each adds to the ones before.
    long reportedLostNs;
    long reportedWaitedNs;
    long reportedStalledNs;

    WatchedPoll(PollEvidence poll, @Nullable String segmentKey) {
        this.poll = poll;
        this.segmentKey = segmentKey;
    }

    /** Includes the pause that the runtime is still in, which no start has closed yet. */
    long stalledUntil(long timeNs, Progress progress) {
        Long lastStartNs = progress.lastStartsNs().get(progress.view().runtimeOf(poll.worker()));
        long ongoingNs = lastStartNs == null ? 0 : timeNs - Math.max(lastStartNs, poll.startNs());
        return Math.min(
                timeNs - poll.startNs(),
                stalledNs + (ongoingNs >= ProcessReducer.STALL_FROM_NS ? ongoingNs : 0));
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    poll.write(fields);
                    fields.optionalText(segmentKey)
                            .i64(waitedNs)
                            .i64(stalledNs)
                            .flag(settled)
                            .i64(reportedLostNs)
                            .i64(reportedWaitedNs)
                            .i64(reportedStalledNs);
                });
    }

    static WatchedPoll read(WireReader in) {
        return in.part(
                WatchedPoll.class,
                VERSION,
                version -> {
                    WatchedPoll watched = new WatchedPoll(PollEvidence.read(in), in.optionalText());
                    watched.waitedNs = in.i64();
                    watched.stalledNs = in.i64();
                    watched.settled = in.flag();
                    watched.reportedLostNs = in.i64();
                    watched.reportedWaitedNs = in.i64();
                    watched.reportedStalledNs = in.i64();
                    return watched;
                });
    }
}
