package dev.pollwatch.diagnose;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.rebuild.pass.PollEvidence;
import dev.pollwatch.rebuild.pass.WorkerActivity;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A long or open poll, from when it is first seen until its findings are raised. */
final class WatchedPoll {
    private static final int VERSION = 2;

    final @Nullable String segmentKey;
    PollEvidence poll;

    // Its harm.
    long waitedNs;
    long stalledNs;
    long longestStallNs;
    final Map<Victims, Long> delayedNs = new LinkedHashMap<>();

    /** Whether a poll on another worker waited for a lock until about its end. */
    boolean releasedLock;

    // What the machine did meanwhile.
    long pausedNs;
    long machineWaitNs;

    /** The active period around it, if its worker has parked since. */
    WorkerActivity.@Nullable Period period;

    /** Whether its harm and its evidence are final. */
    boolean settled;

    /** Whether it was at least the third in 10 s that the code could not be blamed for. */
    boolean oneOfMany;

    /** Null for as long as it depends on whether such polls recur. */
    @Nullable Cause cause;

    /** The {@linkplain PollReading#entries own code} that it is grouped under. */
    @Nullable String entry;

    boolean raised;

    // What rows about a stuck worker have said so far, since each adds to the ones before.
    long reportedLostNs;
    long reportedWaitedNs;
    long reportedStalledNs;

    /**
     * The tasks from one location whose delays one window counts.
     *
     * @param wokenByIt whether the poll that they waited behind also woke them
     */
    record Victims(long windowStartNs, String location, boolean wokenByIt) {}

    WatchedPoll(PollEvidence poll, @Nullable String segmentKey) {
        this.poll = poll;
        this.segmentKey = segmentKey;
    }

    void addStall(long lengthNs) {
        stalledNs += lengthNs;
        longestStallNs = Math.max(longestStallNs, lengthNs);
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
                    writeEvidence(fields);
                });
    }

    private void writeEvidence(WireWriter out) {
        out.i64(longestStallNs)
                .i64(pausedNs)
                .i64(machineWaitNs)
                .flag(releasedLock)
                .flag(oneOfMany)
                .flag(raised)
                .optionalText(entry);
        out.optional(cause, (why, to) -> to.name(why));
        out.optional(
                period,
                (active, to) -> to.i64(active.fromNs()).i64(active.toNs()).i64(active.cpuNs()));
        out.list(
                delayedNs.entrySet(),
                (delayed, to) ->
                        to.i64(delayed.getKey().windowStartNs)
                                .text(delayed.getKey().location)
                                .flag(delayed.getKey().wokenByIt)
                                .i64(delayed.getValue()));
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
                    if (version > 1) {
                        watched.readEvidence(in);
                    }
                    return watched;
                });
    }

    private void readEvidence(WireReader in) {
        longestStallNs = in.i64();
        pausedNs = in.i64();
        machineWaitNs = in.i64();
        releasedLock = in.flag();
        oneOfMany = in.flag();
        raised = in.flag();
        entry = in.optionalText();
        cause = in.optional(from -> from.name(Cause.class));
        period = in.optional(from -> new WorkerActivity.Period(from.i64(), from.i64(), from.i64()));
        in.each(() -> delayedNs.put(new Victims(in.i64(), in.text(), in.flag()), in.i64()));
    }
}
