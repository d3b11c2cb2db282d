package dev.pollwatch.timeline;

import dev.pollwatch.segment.Anomalies;
import dev.pollwatch.segment.Anomaly;
import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.Comparator;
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

    private static final int TASK_EVENT = -1;

    private final Tasks tasks = new Tasks();
    private final Map<Integer, OpenPoll> pollsByWorker = new TreeMap<>();
    private @Nullable ProcessView view;

    /** Scratch space: what happens at each place. A close comes before the start that causes it. */
    private long[] slots = new long[0];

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
        Replay replay = new Replay(work, marks, listener, anomalies);
        replay.run();
        tasks.sweep(work.round().untilNs(), anomalies);
        return replay.rows;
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

    /** One round's pass. */
    private final class Replay {
        private final ShardWork work;
        private final Round round;
        private final PollMarks[] marks;
        private final OpenPoll[] open;
        private final int[] nextSamples;
        private final Listener listener;
        private final Anomalies anomalies;
        private final RowBuilder rows;

        Replay(ShardWork work, List<PollMarks> received, Listener listener, Anomalies anomalies) {
            this.work = work;
            this.round = work.round();
            this.marks =
                    received.stream()
                            .sorted(Comparator.comparingInt(PollMarks::worker))
                            .toArray(PollMarks[]::new);
            this.open = new OpenPoll[marks.length];
            this.nextSamples = new int[marks.length];
            this.listener = listener;
            this.anomalies = anomalies;
            int capacity = 0;
            for (int source = 0; source < marks.length; source++) {
                open[source] = pollsByWorker.computeIfAbsent(marks[source].worker(), OpenPoll::new);
                capacity += marks[source].starts().length;
            }
            this.rows = new RowBuilder(see(work), capacity, anomalies);
        }

        void run() {
            long[] taken = fillSlots();
            for (int word = 0; word < taken.length; word++) {
                for (long bits = taken[word]; bits != 0; bits &= bits - 1) {
                    int slot = word << 6 | Long.numberOfTrailingZeros(bits);
                    int source = (int) (slots[slot] >> 32);
                    int row = (int) slots[slot];
                    if (source == TASK_EVENT) {
                        taskEvent(row);
                    } else if ((slot & 1) != 0) {
                        start(open[source], marks[source], row);
                    } else {
                        takeSamples(source, row);
                        rows.close(
                                open[source],
                                marks[source].ends()[row],
                                marks[source].endFlags(row));
                    }
                }
            }
            for (int source = 0; source < marks.length; source++) {
                int last = marks[source].starts().length - 1;
                takeSamples(source, last);
                if (open[source].open && last >= 0) {
                    open[source].doubted = marks[source].endFlags(last) == 0;
                }
            }
            for (int row = 0; row < work.samples().size(); row++) {
                rows.samples().addOutsidePoll(work.samples(), row, round.offsetNs());
            }
        }

        /** Places are unique and dense, so filing each by its place does the work of a merge. */
        private long[] fillSlots() {
            if (slots.length < 2 * work.roundSize()) {
                slots = new long[2 * work.roundSize()];
            }
            long[] taken = new long[(work.roundSize() + 31) / 32];
            int[] places = work.places();
            for (int row = 0; row < places.length; row++) {
                file(taken, 2 * places[row], TASK_EVENT, row);
            }
            for (int source = 0; source < marks.length; source++) {
                PollMarks mark = marks[source];
                for (int row = 0; row < mark.starts().length; row++) {
                    if (mark.opens()[row] != PollMarks.EARLIER) {
                        file(taken, 2 * mark.opens()[row] + 1, source, row);
                    }
                    if (mark.closePlace(row) != PollMarks.OPEN) {
                        file(taken, 2 * mark.closePlace(row), source, row);
                    }
                }
            }
            return taken;
        }

        private void file(long[] taken, int slot, int source, int row) {
            slots[slot] = (long) source << 32 | row;
            taken[slot >> 6] |= 1L << slot;
        }

        private void taskEvent(int row) {
            EventBlock events = work.events();
            long timeNs = events.times[row];
            long id = events.ids[row];
            int kind = EventBlock.kind(events.heads[row]);
            // Id 0 is no known task, so it gets a state that nothing else will see.
            Task task = id == 0 ? new Task(timeNs) : tasks.at(id, timeNs);
            boolean current = timeNs >= task.lastEventNs;
            boolean trusted = timeNs >= round.readyFromNs();
            if (kind == EventBlock.WAKE) {
                if (current && trusted) {
                    task.wake(timeNs, events.values[row]);
                }
            } else if (kind == EventBlock.SPAWN) {
                int origin = EventBlock.reference(events.heads[row]);
                listener.spawned(timeNs + round.offsetNs(), origin);
                if (current) {
                    task.spawn(timeNs, origin, events.values[row], trusted);
                }
            } else {
                listener.terminated(timeNs + round.offsetNs(), task.origin);
                task.terminate();
                tasks.finish(id, task);
            }
            if (!trusted && kind != EventBlock.TERMINATE) {
                anomalies.add(Anomaly.DROPPED_READINESS, 1);
            }
            task.lastEventNs = Math.max(task.lastEventNs, timeNs);
        }

        private void start(OpenPoll poll, PollMarks mark, int row) {
            long timeNs = mark.starts()[row];
            poll.open = true;
            poll.startNs = timeNs;
            poll.offsetNs = round.offsetNs();
            poll.taskId = mark.tasks()[row];
            poll.origin = mark.origins()[row];
            poll.movedNs = OpenPoll.NOT_MOVED;
            poll.flags = 0;
            poll.readyNs = timeNs;
            Task task = poll.taskId == 0 ? null : tasks.at(poll.taskId, timeNs);
            poll.task = task;
            if (task != null) {
                task.start(poll);
                task.lastEventNs = Math.max(task.lastEventNs, timeNs);
            }
            long sureFromNs = poll.readyNs;
            if (mark.tokioDelays().length > 0 && mark.tokioDelays()[row] != EventBlock.ABSENT) {
                poll.flags = (poll.flags & ~PollFlags.KIND_MASK) | PollFlags.READY_BY_TOKIO;
                poll.readyNs = timeNs - mark.tokioDelays()[row];
                sureFromNs = timeNs;
            }
            // Readiness from behind a forced frontier may have been used by a poll not yet seen.
            poll.flags |= sureFromNs >= round.unsureUntilNs() ? PollFlags.DELAY_PROVEN : 0;
        }

        /** Takes a worker's samples up to and including those of one poll. */
        private void takeSamples(int source, int row) {
            PollMarks mark = marks[source];
            int next = nextSamples[source];
            for (; next < mark.sampleRows().size() && mark.sampleRows().get(next) <= row; next++) {
                if (mark.sampleRows().get(next) == PollMarks.NO_POLL) {
                    rows.samples().addOutsidePoll(mark.samples(), next, round.offsetNs());
                } else {
                    rows.addSample(open[source], mark.samples(), next);
                }
            }
            nextSamples[source] = next;
        }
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
