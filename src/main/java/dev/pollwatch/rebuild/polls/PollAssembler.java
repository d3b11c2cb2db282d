package dev.pollwatch.rebuild.polls;

import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.ingest.segment.Anomalies;
import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.trace.EventBlock;

/**
 * Pairs one worker's poll starts with what closes them, and puts its samples into its polls.
 *
 * <pre>
 *         start              unpark
 *   idle ───────▶ polling ──────────▶ doubted
 *     ▲              │ end, park         │ end, park: unproven
 *     └──────────────┴───────────────────┘
 * </pre>
 *
 * <p>Another start closes the open poll as unproven. That a task has moved to another worker only its shard can see.
 */
@Stored
public final class PollAssembler {
    private static final int IDLE = -1;
    private static final int END = RoundEvents.END;

    /** The task shard of the open poll. */
    private int openShard = IDLE;

    private boolean doubted;

    public void assemble(WorkerEvents own, Anomalies anomalies) {
        RoundEvents all = own.all();
        EventBlock events = all.events();
        int sample = own.firstSample();
        long sampleNs = timeOf(all, sample);
        int firstInPoll = END;
        long strayEnds = 0;
        for (int row = own.firstRow(); ; row = all.nextEvent[row]) {
            long timeNs = row == END ? Long.MAX_VALUE : events.times[row];
            for (; sampleNs < timeNs; sample = all.nextSample[sample], sampleNs = timeOf(all, sample)) {
                if (openShard == IDLE) {
                    all.samplesOutsidePolls.add(sample);
                } else if (firstInPoll == END) {
                    firstInPoll = sample;
                }
            }
            if (row == END) {
                break;
            }
            int kind = EventBlock.kind(events.heads[row]);
            if (kind == EventBlock.UNPARK) {
                doubted = true;
                continue;
            }
            if (openShard != IDLE) {
                all.ends.close(row, openShard, endFlags(kind), firstInPoll);
                openShard = IDLE;
                firstInPoll = END;
            } else if (kind == EventBlock.POLL_END) {
                strayEnds++;
            }
            if (kind == EventBlock.POLL_START) {
                openShard = TaskShard.of(events.ids[row]);
                doubted = false;
            }
        }
        if (openShard != IDLE) {
            all.ends.stillOpen.add(new PollEnds.StillOpen(own.worker(), openShard, doubted, firstInPoll));
        }
        anomalies.add(Anomaly.ENDS_WITHOUT_START, strayEnds);
    }

    private static long timeOf(RoundEvents all, int sample) {
        return sample == END ? Long.MAX_VALUE : all.samples().time(sample);
    }

    private int endFlags(int kind) {
        if (kind == EventBlock.POLL_START) {
            return PollFlags.BY_NEXT_START;
        }
        return (kind == EventBlock.POLL_END ? PollFlags.BY_END : PollFlags.BY_PARK)
                | (doubted ? 0 : PollFlags.END_PROVEN);
    }
}
