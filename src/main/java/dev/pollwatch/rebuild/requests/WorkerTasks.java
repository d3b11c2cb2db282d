package dev.pollwatch.rebuild.requests;

import com.carrotsearch.hppc.IntLongHashMap;
import com.carrotsearch.hppc.IntObjectHashMap;
import com.carrotsearch.hppc.cursors.IntLongCursor;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.rebuild.polls.OpenPoll;
import dev.pollwatch.rebuild.polls.RoundEvents;
import dev.pollwatch.rebuild.polls.WorkerEvents;
import dev.pollwatch.trace.EventBlock;
import java.util.List;

/** Which task a worker was polling, for the events that name only a worker or a thread. */
final class WorkerTasks {
    private static final int VERSION = 1;

    private final IntLongHashMap atRoundStart = new IntLongHashMap();
    private final IntObjectHashMap<Position> positions = new IntObjectHashMap<>();

    /** How far a worker's events have been followed in this round. */
    private static final class Position {
        int nextRow = RoundEvents.END;
        long task;
    }

    /** 0 for no task. Within a round, times must not go back. */
    long taskAt(RoundEvents all, long worker, long timeNs) {
        if (positions.isEmpty()) {
            for (WorkerEvents events : all.workers()) {
                Position position = new Position();
                position.nextRow = events.firstRow();
                position.task = atRoundStart.get(events.worker());
                positions.put(events.worker(), position);
            }
        }
        if (worker >>> EventBlock.WORKER_BITS != 0) {
            return 0;
        }
        Position position = positions.get((int) worker);
        if (position == null) {
            return atRoundStart.get((int) worker);
        }
        EventBlock events = all.events();
        int row = position.nextRow;
        for (; row != RoundEvents.END && events.times[row] <= timeNs; row = all.next(row)) {
            int kind = EventBlock.kind(events.heads[row]);
            if (kind != EventBlock.UNPARK) {
                position.task = kind == EventBlock.POLL_START ? events.ids[row] : 0;
            }
        }
        position.nextRow = row;
        return position.task;
    }

    void endRound(List<OpenPoll> open) {
        if (!positions.isEmpty()) {
            positions.clear();
        }
        atRoundStart.clear();
        open.forEach(poll -> atRoundStart.put(poll.worker(), poll.taskId()));
    }

    void write(WireWriter out) {
        out.part(VERSION, fields -> {
            fields.count(atRoundStart.size());
            for (IntLongCursor worker : atRoundStart) {
                fields.i32(worker.key).i64(worker.value);
            }
        });
    }

    void restore(WireReader in) {
        in.restorePart(WorkerTasks.class, VERSION, version -> in.each(() -> atRoundStart.put(in.i32(), in.i64())));
    }
}
