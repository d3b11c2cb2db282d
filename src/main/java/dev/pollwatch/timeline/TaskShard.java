package dev.pollwatch.timeline;

import dev.pollwatch.segment.Anomalies;
import dev.pollwatch.segment.Anomaly;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Follows a fixed share of a process's tasks. It replays their wakes and their polls in the order
 * of the timeline, gives each poll its scheduling delay, and makes the rows.
 */
public final class TaskShard {
    /** Keys in state depend on this and on {@link #of}, so neither can ever change. */
    public static final int COUNT = 4;

    private final Tasks tasks = new Tasks();
    private final Map<Integer, OpenPoll> pollsByWorker = new TreeMap<>();
    private @Nullable ProcessView view;

    /** Hears of tasks beginning and ending. The origin of an unknown task is 0. */
    public interface Listener {
        void spawned(long wallNs, int origin);

        void terminated(long wallNs, int origin);
    }

    public static int of(long task) {
        return (int) ((task * 0x9E3779B97F4A7C15L) >>> 62);
    }

    public ProcessView see(ShardWork work) {
        view = work.view() != null ? work.view() : Objects.requireNonNull(view);
        return view;
    }

    public RowBuilder replay(
            ShardWork work, List<PollMarks> marks, Listener listener, Anomalies anomalies) {
        RowBuilder rows =
                new RowBuilder(
                        see(work), marks.stream().mapToInt(PollMarks::size).sum(), anomalies);
        new Replay(work, tasks, rows, listener, anomalies)
                .run(marks, worker -> pollsByWorker.computeIfAbsent(worker, OpenPoll::new));
        tasks.sweep(work.round().untilNs(), anomalies);
        return rows;
    }

    /** Drops everything at a break. Only a poll whose task has moved on is known to be over. */
    public RowBuilder breakOff(Anomalies anomalies) {
        RowBuilder rows =
                new RowBuilder(Objects.requireNonNull(view), pollsByWorker.size(), anomalies);
        for (OpenPoll poll : openPolls()) {
            if (poll.movedNs != OpenPoll.NOT_MOVED) {
                rows.close(poll, poll.movedNs, PollFlags.BY_TASK_MOVED);
            } else {
                rows.abandon(poll);
            }
        }
        pollsByWorker.clear();
        anomalies.add(Anomaly.DROPPED_READINESS, tasks.clear());
        return rows;
    }

    public List<OpenPoll> openPolls() {
        return pollsByWorker.values().stream().filter(poll -> poll.open).toList();
    }

    public void write(WireWriter out) {
        tasks.write(out.optional(view, ProcessView::write));
        out.list(openPolls(), OpenPoll::write);
    }

    public void restore(WireReader in) {
        view = in.optional(ProcessView::read);
        tasks.restore(in);
        in.list(from -> OpenPoll.read(from, tasks))
                .forEach(poll -> pollsByWorker.put(poll.worker, poll));
    }
}
