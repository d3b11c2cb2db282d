package dev.pollwatch.timeline;

import dev.pollwatch.segment.Anomalies;
import dev.pollwatch.segment.Anomaly;
import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.wire.ArrayPool;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntFunction;

/**
 * One shard's pass over one round: its tasks' events and its workers' polls, in the order of the
 * timeline.
 *
 * <p>Places are unique and dense, so filing each event by its place does the work of a merge. A
 * place has two slots, because a close comes before the start that causes it.
 */
final class Replay {
    private static final int TASK_EVENT = -1;

    private final ShardWork work;
    private final EventBlock events;
    private final long offsetNs;
    private final long readyFromNs;
    private final long unsureUntilNs;
    private final Tasks tasks;
    private final RowBuilder rows;
    private final TaskShard.Listener listener;
    private final Anomalies anomalies;

    /**
     * For each slot the number of its worker, or {@link #TASK_EVENT}. Each source's rows come in
     * order.
     */
    private final int[] sources;

    private final long[] takenSlots;

    Replay(
            ShardWork work,
            Tasks tasks,
            RowBuilder rows,
            TaskShard.Listener listener,
            Anomalies anomalies) {
        this.work = work;
        this.events = work.events();
        this.offsetNs = work.round().offsetNs();
        this.readyFromNs = work.round().readyFromNs();
        this.unsureUntilNs = work.round().unsureUntilNs();
        this.tasks = tasks;
        this.rows = rows;
        this.listener = listener;
        this.anomalies = anomalies;
        this.sources = ArrayPool.ints(2 * work.roundSize());
        this.takenSlots = new long[(2 * work.roundSize() + Long.SIZE - 1) / Long.SIZE];
    }

    void run(List<PollMarks> marks, IntFunction<OpenPoll> pollOfWorker) {
        Worker[] workers =
                marks.stream()
                        .sorted(Comparator.comparingInt(PollMarks::worker))
                        .map(one -> new Worker(one, pollOfWorker.apply(one.worker())))
                        .toArray(Worker[]::new);
        fileTaskEvents();
        for (int source = 0; source < workers.length; source++) {
            filePolls(workers[source].marks, source);
        }
        play(workers);
        for (Worker worker : workers) {
            worker.finish();
        }
        for (int row = 0; row < work.samples().size(); row++) {
            rows.samples().addOutsidePoll(work.samples(), row, offsetNs);
        }
        ArrayPool.recycle(sources);
    }

    private void fileTaskEvents() {
        for (int row = 0; row < events.size(); row++) {
            file(2 * EventBlock.place(events.heads[row]), TASK_EVENT);
        }
    }

    private void filePolls(PollMarks marks, int source) {
        for (int row = 0; row < marks.size(); row++) {
            if (marks.openPlace(row) != PollMarks.EARLIER) {
                file(2 * marks.openPlace(row) + 1, source);
            }
            if (marks.closePlace(row) != PollMarks.OPEN) {
                file(2 * marks.closePlace(row), source);
            }
        }
    }

    private void file(int slot, int source) {
        sources[slot] = source;
        takenSlots[slot >> 6] |= 1L << slot;
    }

    private void play(Worker[] workers) {
        int taskRow = 0;
        for (int word = 0; word < takenSlots.length; word++) {
            for (long bits = takenSlots[word]; bits != 0; bits &= bits - 1) {
                int slot = word << 6 | Long.numberOfTrailingZeros(bits);
                int source = sources[slot];
                if (source == TASK_EVENT) {
                    taskEvent(taskRow++);
                } else if ((slot & 1) != 0) {
                    workers[source].start();
                } else {
                    workers[source].close();
                }
            }
        }
    }

    private void taskEvent(int row) {
        long timeNs = events.times[row];
        long id = events.ids[row];
        int kind = EventBlock.kind(events.heads[row]);
        // Id 0 is no known task, so it gets a state that nothing else will see.
        Task task = id == 0 ? new Task(timeNs) : tasks.at(id, timeNs);
        boolean current = timeNs >= task.lastEventNs;
        boolean trusted = timeNs >= readyFromNs;
        if (kind == EventBlock.WAKE) {
            if (current && trusted) {
                task.wake(timeNs, events.values[row]);
            }
        } else if (kind == EventBlock.SPAWN) {
            int origin = EventBlock.reference(events.heads[row]);
            listener.spawned(timeNs + offsetNs, origin);
            if (current) {
                task.spawn(timeNs, origin, events.values[row], trusted);
            }
        } else {
            listener.terminated(timeNs + offsetNs, task.origin);
            task.terminate();
            tasks.finish(id, task);
        }
        if (!trusted && kind != EventBlock.TERMINATE) {
            anomalies.add(Anomaly.DROPPED_READINESS, 1);
        }
        task.lastEventNs = Math.max(task.lastEventNs, timeNs);
    }

    /** How far one worker's marks have been played. */
    private final class Worker {
        private final PollMarks marks;
        private final OpenPoll poll;
        private int row;
        private int sample;

        /** The poll that holds the next sample. */
        private int sampleRow;

        Worker(PollMarks marks, OpenPoll poll) {
            this.marks = marks;
            this.poll = poll;
            this.sampleRow = rowOfSample();
        }

        void start() {
            long timeNs = marks.startNs(row);
            poll.open = true;
            poll.startNs = timeNs;
            poll.offsetNs = offsetNs;
            poll.taskId = marks.task(row);
            poll.origin = marks.origin(row);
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
            long tokioDelayNs = marks.tokioDelayNs(row);
            if (tokioDelayNs != EventBlock.ABSENT) {
                poll.flags = (poll.flags & ~PollFlags.KIND_MASK) | PollFlags.READY_BY_TOKIO;
                poll.readyNs = timeNs - tokioDelayNs;
                sureFromNs = timeNs;
            }
            // Readiness from behind a forced frontier may have been used by a poll not yet seen.
            poll.flags |= sureFromNs >= unsureUntilNs ? PollFlags.DELAY_PROVEN : 0;
        }

        void close() {
            if (sampleRow <= row) {
                takeSamples();
            }
            rows.close(poll, marks.endNs(row), marks.endFlags(row));
            row++;
        }

        void finish() {
            takeSamples();
            if (row < marks.size()) {
                poll.doubted = marks.endFlags(row) == 0;
            }
        }

        /** Takes the samples up to and including those of the current poll. */
        private void takeSamples() {
            for (; sampleRow <= row; sample++, sampleRow = rowOfSample()) {
                if (sampleRow == PollMarks.NO_POLL) {
                    rows.samples().addOutsidePoll(marks.samples(), sample, offsetNs);
                } else {
                    rows.addSample(poll, marks.samples(), sample);
                }
            }
        }

        private int rowOfSample() {
            return sample < marks.sampleRows().size()
                    ? marks.sampleRows().get(sample)
                    : Integer.MAX_VALUE;
        }
    }
}
