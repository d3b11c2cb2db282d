package dev.pollwatch.model;

import dev.pollwatch.model.Event.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Makes up a process's events. Few workers and tasks, and little regard for what Tokio would do, give plenty of ties,
 * moved tasks, lost events and workers that change threads.
 */
final class RandomTimeline {
    static final long START_NS = 100_000_000_000L;

    private static final Kind[] KINDS = {
        Kind.START,
        Kind.START,
        Kind.START,
        Kind.END,
        Kind.END,
        Kind.WAKE,
        Kind.WAKE,
        Kind.WAKE,
        Kind.SAMPLE,
        Kind.SAMPLE,
        Kind.PARK,
        Kind.UNPARK,
        Kind.SPAWN,
        Kind.TERMINATE
    };
    private static final int FIRST_THREAD = 100;

    private RandomTimeline() {}

    /** The events span some tens of seconds, so no task is idle for long enough to be forgotten. */
    static List<Event> of(Random random, int size) {
        int workers = 1 + random.nextInt(4);
        int threads = workers + random.nextInt(3);
        int tasks = 2 + random.nextInt(8);
        boolean tokioDelays = random.nextInt(4) == 0;
        // Round times make ties, and hit the edges of the one-second rules.
        long tickNs = random.nextBoolean() && size < 500 ? 50_000_000 : 1_000;
        long longestStepTicks = Math.max(2, 60_000_000_000L / size / tickNs);
        int[] threadOf = IntStream.range(0, workers).toArray();
        List<Event> events = new ArrayList<>();
        long timeNs = START_NS;
        for (int i = 0; i < size; i++) {
            timeNs += random.nextInt(3) == 0 ? 0 : tickNs * random.nextLong(longestStepTicks);
            Kind kind = KINDS[random.nextInt(KINDS.length)];
            int worker = random.nextInt(workers);
            if (random.nextInt(25) == 0) {
                threadOf[worker] = random.nextInt(threads);
            }
            int thread = kind == Kind.SAMPLE ? random.nextInt(threads) : threadOf[worker];
            Long tokioDelayNs = tokioDelays && random.nextBoolean() ? (Long) (1_000L * random.nextInt(3)) : null;
            events.add(new Event(
                    timeNs,
                    kind,
                    FIRST_THREAD + thread,
                    worker,
                    random.nextInt(tasks),
                    random.nextInt(tasks),
                    random.nextBoolean(),
                    tokioDelayNs));
        }
        return events;
    }
}
