package dev.pollwatch.timeline;

import dev.pollwatch.segment.Anomalies;
import dev.pollwatch.segment.Anomaly;
import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.trace.Samples;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import org.jspecify.annotations.Nullable;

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
 * <p>Another start closes the open poll as unproven. That a task has moved to another worker only
 * its shard can see.
 */
public final class PollAssembler {
    private static final int IDLE = -1;

    private int openShard = IDLE;
    private boolean doubted;

    /** Returns the marks for every shard, by shard. */
    public PollMarks[] assemble(WorkerWork work, Anomalies anomalies) {
        PollMarks[] marks = allocate(work);
        int[] rows = new int[TaskShard.COUNT];
        EventBlock events = work.events();
        Samples samples = work.samples();
        PollMarks open = openShard == IDLE ? null : marks[openShard];
        int row = 0;
        if (open != null) {
            open.open(rows[openShard]++, PollMarks.EARLIER, 0, 0, 0, EventBlock.ABSENT);
        }
        int sample = 0;
        long sampleNs = samples.size() == 0 ? Long.MAX_VALUE : samples.time(0);
        long strayEnds = 0;
        for (int i = 0; i < events.size(); i++) {
            long time = events.times[i];
            for (;
                    sampleNs < time;
                    sampleNs = ++sample < samples.size() ? samples.time(sample) : Long.MAX_VALUE) {
                place(work, sample, marks, open, row);
            }
            long head = events.heads[i];
            int kind = EventBlock.kind(head);
            if (kind == EventBlock.UNPARK) {
                doubted = true;
                continue;
            }
            if (open != null) {
                open.close(row, EventBlock.place(head), time, endFlags(kind));
                open = null;
            } else if (kind == EventBlock.POLL_END) {
                strayEnds++;
            }
            if (kind == EventBlock.POLL_START) {
                int shard = TaskShard.of(events.ids[i]);
                open = marks[shard];
                row = rows[shard]++;
                doubted = false;
                open.open(
                        row,
                        EventBlock.place(head),
                        time,
                        events.ids[i],
                        EventBlock.reference(head),
                        events.values[i]);
            }
        }
        for (; sample < samples.size(); sample++) {
            place(work, sample, marks, open, row);
        }
        if (open != null) {
            open.close(row, PollMarks.OPEN, 0, doubted ? 0 : PollFlags.END_PROVEN);
        }
        openShard = open == null ? IDLE : open.shard();
        anomalies.add(Anomaly.ENDS_WITHOUT_START, strayEnds);
        return marks;
    }

    private int endFlags(int kind) {
        if (kind == EventBlock.POLL_START) {
            return PollFlags.BY_NEXT_START;
        }
        return (kind == EventBlock.POLL_END ? PollFlags.BY_END : PollFlags.BY_PARK)
                | (doubted ? 0 : PollFlags.END_PROVEN);
    }

    /** A sample travels with its poll. One between polls may go to any shard. */
    private static void place(
            WorkerWork work, int sample, PollMarks[] marks, @Nullable PollMarks open, int row) {
        PollMarks target = open == null ? marks[work.worker() % TaskShard.COUNT] : open;
        target.samples().add(work.samples(), sample);
        target.sampleRows().add(open == null ? PollMarks.NO_POLL : row);
    }

    private PollMarks[] allocate(WorkerWork work) {
        int[] polls = new int[TaskShard.COUNT];
        if (openShard != IDLE) {
            polls[openShard]++;
        }
        boolean hasTokioDelays = countPolls(work.events(), polls);
        PollMarks[] marks = new PollMarks[TaskShard.COUNT];
        for (int shard = 0; shard < marks.length; shard++) {
            marks[shard] =
                    new PollMarks(work.round(), shard, work.worker(), polls[shard], hasTokioDelays);
        }
        return marks;
    }

    /** Adds up the starts by shard, and returns whether any carries Tokio's own delay. */
    private static boolean countPolls(EventBlock events, int[] polls) {
        long absentDelays = EventBlock.ABSENT;
        for (int i = 0; i < events.size(); i++) {
            if (EventBlock.kind(events.heads[i]) == EventBlock.POLL_START) {
                polls[TaskShard.of(events.ids[i])]++;
                absentDelays &= events.values[i];
            }
        }
        return absentDelays != EventBlock.ABSENT;
    }

    public void write(WireWriter out) {
        out.i32(openShard).flag(doubted);
    }

    public void restore(WireReader in) {
        openShard = in.i32();
        doubted = in.flag();
    }
}
