package dev.pollwatch.timeline;

import com.carrotsearch.hppc.IntIntHashMap;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.trace.Samples;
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
    private static final int DIRECT_WORKERS = 1024;

    /** Workers that hold state, and whether each has had work since the last report. */
    private final Map<Integer, Boolean> unreported = new TreeMap<>();

    private final Map<String, Long> queueDepths = new TreeMap<>();
    private @Nullable ProcessView announced;

    // Scratch space, which holds nothing between rounds.
    private final List<Integer> workers = new ArrayList<>();
    private final IntIntHashMap lanesByWorker = new IntIntHashMap();
    private final int[] directLanes = new int[DIRECT_WORKERS];
    private int[] lanes = new int[0];
    private int[] places = new int[0];

    /** Returns the number of workers that were sent work. */
    int split(
            Round round,
            EventBlock events,
            Samples samples,
            ViewBuilder builder,
            Sequencer.Output out) {
        assignLanes(events);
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

        int[] starts = sortByLane(events.size());
        Map<String, QueueDepths> queues =
                queueDepths(events, starts[QUEUE_LANE], starts[QUEUE_LANE + 1], view);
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
                            events.gather(places, from, to),
                            Arrays.copyOfRange(places, from, to),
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
                            events.gather(places, from, to),
                            Arrays.copyOfRange(places, from, to),
                            offRuntime));
        }
        announced = view;
        if (breaks) {
            unreported.clear();
            queueDepths.clear();
        }
        return workers.size();
    }

    private void assignLanes(EventBlock events) {
        workers.forEach(worker -> directLanes[worker % DIRECT_WORKERS] = 0);
        workers.clear();
        lanesByWorker.clear();
        if (lanes.length < events.size()) {
            lanes = new int[events.size()];
            places = new int[events.size()];
        }
        long[] heads = events.heads;
        long[] ids = events.ids;
        for (int row = 0; row < events.size(); row++) {
            long head = heads[row];
            if (EventBlock.isWorkerEvent(head)) {
                int worker = EventBlock.worker(head);
                int lane = worker < DIRECT_WORKERS ? directLanes[worker] : 0;
                lanes[row] = lane != 0 ? lane : laneOf(worker);
            } else {
                lanes[row] =
                        EventBlock.kind(head) == EventBlock.QUEUE
                                ? QUEUE_LANE
                                : TaskShard.of(ids[row]);
            }
        }
    }

    private int laneOf(int worker) {
        if (lanesByWorker.putIfAbsent(worker, FIRST_WORKER_LANE + workers.size())) {
            workers.add(worker);
        }
        int lane = lanesByWorker.get(worker);
        if (worker < DIRECT_WORKERS) {
            directLanes[worker] = lane;
        }
        return lane;
    }

    /** A counting sort of the rows into {@link #places}. Returns where each lane begins there. */
    private int[] sortByLane(int size) {
        int[] starts = new int[FIRST_WORKER_LANE + workers.size() + 1];
        for (int row = 0; row < size; row++) {
            starts[lanes[row] + 1]++;
        }
        Arrays.parallelPrefix(starts, Integer::sum);
        int[] next = starts.clone();
        for (int row = 0; row < size; row++) {
            places[next[lanes[row]]++] = row;
        }
        return starts;
    }

    private Map<String, QueueDepths> queueDepths(
            EventBlock events, int from, int to, ProcessView view) {
        Map<String, QueueDepths> queues = new HashMap<>();
        queueDepths.forEach((runtime, depth) -> queues.put(runtime, QueueDepths.constant(depth)));
        for (int i = from; i < to; i++) {
            int row = places[i];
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
