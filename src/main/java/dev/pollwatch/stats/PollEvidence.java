package dev.pollwatch.stats;

import dev.pollwatch.timeline.OpenPoll;
import dev.pollwatch.timeline.PollRows;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/**
 * A poll that was long, or that is still open, with the stacks sampled in it.
 *
 * @param endNs while it is open, {@link Long#MAX_VALUE} or the time when its task moved on
 * @param doubted whether an open poll is known to be over, with only its proof outstanding
 */
public record PollEvidence(
        int worker,
        long task,
        int origin,
        long startNs,
        long endNs,
        long offsetNs,
        boolean open,
        boolean doubted,
        StackCounts stacks) {
    private static final int VERSION = 1;

    static PollEvidence closed(PollRows polls, int row) {
        return new PollEvidence(
                polls.workers[row],
                polls.tasks[row],
                polls.origins[row],
                polls.starts[row],
                polls.ends[row],
                polls.offsets[row],
                false,
                false,
                new StackCounts());
    }

    static PollEvidence open(OpenPoll poll) {
        StackCounts stacks = new StackCounts();
        stacks.cpuSamples = poll.earlierCpuSamples();
        for (int row = 0; row < poll.samples().size(); row++) {
            stacks.add(poll.samples(), row);
        }
        boolean over = poll.doubted() || poll.movedNs() != OpenPoll.NOT_MOVED;
        return new PollEvidence(
                poll.worker(),
                poll.taskId(),
                poll.origin(),
                poll.startNs(),
                poll.movedNs(),
                poll.offsetNs(),
                true,
                over,
                stacks);
    }

    public PollId id() {
        return new PollId(worker, startNs);
    }

    /** The poll as an example, up to its end or to a time when it was still open. */
    public Example until(long timeNs) {
        return new Example(
                timeNs - startNs,
                startNs + offsetNs,
                timeNs + offsetNs,
                worker,
                task,
                origin,
                offsetNs);
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        stacks.write(
                                fields.i32(worker)
                                        .i64(task)
                                        .i32(origin)
                                        .i64(startNs)
                                        .i64(endNs)
                                        .i64(offsetNs)
                                        .flag(open)
                                        .flag(doubted)));
    }

    public static PollEvidence read(WireReader in) {
        return in.part(
                PollEvidence.class,
                VERSION,
                version ->
                        new PollEvidence(
                                in.i32(),
                                in.i64(),
                                in.i32(),
                                in.i64(),
                                in.i64(),
                                in.i64(),
                                in.flag(),
                                in.flag(),
                                StackCounts.read(in)));
    }
}
