package dev.pollwatch.timeline;

import com.carrotsearch.hppc.IntIntHashMap;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.trace.Samples;
import dev.pollwatch.wire.ArrayPool;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Deals a round's events out to workers and task shards. Each event keeps its place in the round,
 * by which a shard puts its polls and its wakes back in one order.
 */
final class RoundSplitter {
    private static final int QUEUE_LANE = TaskShard.COUNT;
    private static final int FIRST_WORKER_LANE = QUEUE_LANE + 1;
    private static final int NO_LANE = -1;
    private static final int DIRECT_WORKERS = 1024;
    private static final int WORKER_EVENTS =
            1 << EventBlock.POLL_START
                    | 1 << EventBlock.POLL_END
                    | 1 << EventBlock.PARK
                    | 1 << EventBlock.UNPARK;

    /** Workers that hold state, and whether each has had work since the last report. */
    private final Map<Integer, Boolean> unreported = new TreeMap<>();

    private final Map<String, Long> queueDepths = new TreeMap<>();
    private @Nullable ProcessView announced;

    // Scratch space, which holds nothing between rounds.
    private final List<Integer> workers = new ArrayList<>();
    private final IntIntHashMap lanesByWorker = new IntIntHashMap();

    /** The lanes of the shards, and then of the first workers once they have one. */
    private final int[] directLanes = new int[FIRST_WORKER_LANE + DIRECT_WORKERS];

    RoundSplitter() {
        Arrays.setAll(directLanes, key -> key < QUEUE_LANE ? key : NO_LANE);
    }

    /** Returns the number of workers that were sent work. */
    int split(
            Round round,
            EventBlock events,
            Samples samples,
            ViewBuilder builder,
            Sequencer.Output out) {
        int[] lanes = assignLanes(events);
        Map<Integer, Samples> samplesByWorker = new HashMap<>();
        for (int row = 0; row < samples.size(); row++) {
            samplesByWorker
                    .computeIfAbsent(samples.worker(row), worker -> new Samples(0))
                    .add(samples, row);
        }
        samplesByWorker.keySet().stream()
                .filter(worker -> worker != Samples.NO_WORKER)
                .forEach(this::laneOf);
        boolean breaks = round.ending().atLeast(Ending.BREAK);
        unreported.forEach(
                (worker, pending) -> {
                    if (breaks || (round.reports() && pending)) {
                        laneOf(worker);
                    }
                });
        builder.addWorkers(workers);
        ProcessView view = builder.view();

        int[] places = ArrayPool.ints(events.size());
        int[] starts = sortByLane(lanes, events.size(), places);
        Map<String, QueueDepths> queues =
                queueDepths(
                        events,
                        Arrays.copyOfRange(places, starts[QUEUE_LANE], starts[QUEUE_LANE + 1]),
                        view);
        for (int i = 0; i < workers.size(); i++) {
            int worker = workers.get(i);
            int from = starts[FIRST_WORKER_LANE + i];
            int to = starts[FIRST_WORKER_LANE + i + 1];
            QueueDepths queue =
                    queues.getOrDefault(
                            view.runtimeOf(worker),
                            queues.getOrDefault(ProcessView.UNNAMED, QueueDepths.constant(0)));
            out.toWorker(
                    new WorkerWork(
                            round,
                            worker,
                            view.process().service(),
                            view.hasLocalQueues(),
                            events.deal(places, from, to),
                            samplesByWorker.getOrDefault(worker, new Samples(0)),
                            queue));
            unreported.put(worker, !round.reports());
        }
        for (int shard = 0; shard < TaskShard.COUNT; shard++) {
            int from = starts[shard];
            int to = starts[shard + 1];
            Samples offRuntime =
                    shard == 0
                            ? samplesByWorker.getOrDefault(Samples.NO_WORKER, new Samples(0))
                            : new Samples(0);
            out.toShard(
                    new ShardWork(
                            round,
                            shard,
                            workers.size(),
                            events.size(),
                            view.equals(announced) ? null : view,
                            events.deal(places, from, to),
                            offRuntime));
        }
        ArrayPool.recycle(lanes, places);
        announced = view;
        if (breaks) {
            unreported.clear();
            queueDepths.clear();
        }
        return workers.size();
    }

    private int[] assignLanes(EventBlock events) {
        workers.forEach(
                worker -> directLanes[FIRST_WORKER_LANE + worker % DIRECT_WORKERS] = NO_LANE);
        workers.clear();
        lanesByWorker.clear();
        int[] lanes = ArrayPool.ints(events.size());
        for (int row = 0; row < events.size(); row++) {
            long head = events.heads[row];
            int ofWorker = (int) EventBlock.kindMask(head, WORKER_EVENTS);
            int key =
                    ((FIRST_WORKER_LANE + EventBlock.worker(head)) & ofWorker)
                            | (TaskShard.of(events.ids[row]) & ~ofWorker);
            int lane = key < directLanes.length ? directLanes[key] : NO_LANE;
            if (lane == NO_LANE) {
                lane = laneOf(EventBlock.worker(head));
            } else if (EventBlock.kind(head) == EventBlock.QUEUE) {
                lane = QUEUE_LANE;
            }
            lanes[row] = lane;
        }
        return lanes;
    }

    private int laneOf(int worker) {
        if (lanesByWorker.putIfAbsent(worker, FIRST_WORKER_LANE + workers.size())) {
            workers.add(worker);
        }
        int lane = lanesByWorker.get(worker);
        if (worker < DIRECT_WORKERS) {
            directLanes[FIRST_WORKER_LANE + worker] = lane;
        }
        return lane;
    }

    /** A counting sort of the rows into {@code places}. Returns where each lane begins there. */
    private int[] sortByLane(int[] lanes, int size, int[] places) {
        int[] starts = new int[FIRST_WORKER_LANE + workers.size() + 1];
        for (int row = 0; row < size; row++) {
            starts[lanes[row] + 1]++;
        }
        for (int lane = 1; lane < starts.length; lane++) {
            starts[lane] += starts[lane - 1];
        }
        int[] next = starts.clone();
        for (int row = 0; row < size; row++) {
            places[next[lanes[row]]++] = row;
        }
        return starts;
    }

    private Map<String, QueueDepths> queueDepths(EventBlock events, int[] rows, ProcessView view) {
        Map<String, QueueDepths> queues = new HashMap<>();
        queueDepths.forEach((runtime, depth) -> queues.put(runtime, QueueDepths.constant(depth)));
        for (int row : rows) {
            String runtime = view.runtimeOfQueue(EventBlock.reference(events.heads[row]));
            queues.computeIfAbsent(runtime, unseen -> QueueDepths.constant(0))
                    .add(events.times[row], events.ids[row]);
        }
        queues.forEach((runtime, queue) -> queueDepths.put(runtime, queue.at(Long.MAX_VALUE)));
        return queues;
    }

    void write(WireWriter out) {
        out.list(
                        unreported.entrySet(),
                        (worker, to) -> to.i32(worker.getKey()).flag(worker.getValue()))
                .countMap(queueDepths);
    }

    void restore(WireReader in) {
        in.each(() -> unreported.put(in.i32(), in.flag()));
        queueDepths.putAll(in.countMap());
    }
}
