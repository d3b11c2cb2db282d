package dev.pollwatch.model;

import dev.pollwatch.support.TraceWriter;

/**
 * An event of a made-up process.
 *
 * @param thread the thread that logged it, or that was sampled
 * @param waker for a wake
 * @param flag whether a spawned task is instrumented, or a sample is on the CPU
 * @param tokioDelayNs for a start, or null
 */
record Event(
        long timeNs,
        Kind kind,
        int thread,
        int worker,
        long task,
        long waker,
        boolean flag,
        Long tokioDelayNs,
        SpanEvent span) {
    enum Kind {
        START,
        END,
        PARK,
        UNPARK,
        SPAWN,
        WAKE,
        TERMINATE,
        SAMPLE,
        SPAN
    }

    Event(long timeNs, Kind kind, int thread, int worker, long task, long waker, boolean flag, Long tokioDelayNs) {
        this(timeNs, kind, thread, worker, task, waker, flag, tokioDelayNs, null);
    }

    Event(long timeNs, int thread, long task, SpanEvent span) {
        this(timeNs, Kind.SPAN, thread, thread, task, 0, false, null, span);
    }

    String location() {
        return "src/main.rs:" + task % 3 + ":1";
    }

    void writeTo(TraceWriter trace) {
        switch (kind) {
            case START -> trace.start(timeNs, worker, task, location(), tokioDelayNs);
            case END -> trace.end(timeNs, worker);
            case PARK -> trace.park(timeNs, worker, thread, timeNs / 2);
            case UNPARK -> trace.unpark(timeNs, worker, thread, timeNs / 2, flag ? 5L : null);
            case SPAWN -> trace.spawn(timeNs, task, location(), flag, worker);
            case WAKE -> trace.wake(timeNs, waker, task, worker);
            case TERMINATE -> trace.terminate(timeNs, task);
            case SPAN -> span.writeTo(trace, timeNs, task);
            case SAMPLE -> trace.sample(timeNs, thread, flag, "shop::leaf" + task % 2, "shop::main");
        }
    }
}
