package dev.pollwatch.bench;

import dev.pollwatch.support.TraceWriter;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Synthetic traces in the shapes that could make the job slow. All are seeded. */
final class Workloads {
    private static final int EVENTS_PER_BATCH = 100_000;

    private Workloads() {}

    /** What one worker logs for one poll that begins at a time and has a microsecond to itself. */
    @FunctionalInterface
    interface PollWriter {
        void write(TraceWriter trace, long timeNs, int worker, long number, Random random);
    }

    /** 64 long-lived tasks per worker, each woken before its poll. */
    static void wakeAndPoll(TraceWriter trace, long timeNs, int worker, long number, Random random) {
        long task = 1 + worker * 64L + random.nextInt(64);
        trace.wake(timeNs + random.nextInt(100), 1, task)
                .poll(
                        timeNs + 200 + random.nextInt(100),
                        timeNs + 400 + random.nextInt(500),
                        worker,
                        task,
                        "src/service.rs:" + task % 8 + ":5");
    }

    static void oneTask(TraceWriter trace, long timeNs, int worker, long number, Random random) {
        trace.wake(timeNs, 1, 7)
                .poll(timeNs + 200, timeNs + 400 + random.nextInt(500), worker, 7, "src/service.rs:1:5");
    }

    static void shortTask(TraceWriter trace, long timeNs, int worker, long number, Random random) {
        long task = 1 + number * 2 + worker;
        trace.spawn(timeNs, task, "src/service.rs:2:5", true)
                .start(timeNs + 200, worker, task, "src/service.rs:2:5")
                .terminate(timeNs + 300, task)
                .end(timeNs + 400 + random.nextInt(500), worker);
    }

    /** Every poll holds a sample, with one of 2,000 stacks of 128 frames. */
    static PollWriter sampled() {
        String[][] stacks = new String[2000][128];
        Random names = new Random(1);
        for (String[] stack : stacks) {
            Arrays.setAll(
                    stack,
                    frame -> "shop::module_"
                            + names.nextInt(50)
                            + "::Handler<alloc::string::String>::function_"
                            + names.nextInt(50));
        }
        return (trace, timeNs, worker, number, random) -> trace.start(timeNs, worker, 1 + worker, "src/service.rs:3:5")
                .sample(timeNs + 100, 100 + worker, true, stacks[random.nextInt(stacks.length)])
                .end(timeNs + 500, worker);
    }

    /** One segment in which each worker polls at an even pace, in batches of its own as dial9 writes them. */
    static TraceWriter segment(
            int index, int workers, int pollsPerWorker, long paceNs, boolean drained, PollWriter polls) {
        long lengthNs = pollsPerWorker * paceNs;
        long openedNs = 1_000_000_000L + index * lengthNs;
        Random random = new Random(index);
        TraceWriter trace = TraceWriter.opened(
                openedNs,
                "runtime.main",
                IntStream.range(0, workers).mapToObj(String::valueOf).collect(Collectors.joining(",")));
        for (int from = 0; from < pollsPerWorker; from += EVENTS_PER_BATCH / 3) {
            for (int worker = 0; worker < workers; worker++) {
                trace.batch().unpark(openedNs + from * paceNs, worker, 100 + worker, 0, null);
                for (int poll = from; poll < Math.min(pollsPerWorker, from + EVENTS_PER_BATCH / 3); poll++) {
                    polls.write(
                            trace,
                            openedNs + poll * paceNs + (workers == 1 ? 0 : random.nextLong(paceNs - 999)),
                            worker,
                            (long) index * pollsPerWorker + poll,
                            random);
                }
            }
        }
        return trace.seal(openedNs + lengthNs, drained);
    }
}
