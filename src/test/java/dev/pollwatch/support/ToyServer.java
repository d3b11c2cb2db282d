package dev.pollwatch.support;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;

/**
 * A made-up process that serves {@code GET /pay} five times a second, each request in a task of its own with one step.
 *
 * @param takesMs how long the request waits, by the second of the process's life in which it arrives
 * @param pollEveryMs how often it is polled meanwhile
 */
public record ToyServer(ToyHost host, int minutes, IntToLongFunction takesMs, long pollEveryMs) {
    private static final long MS = 1_000_000;
    private static final long BOOT_NS = 1_000 * MS;
    private static final long MINUTE_NS = 60_000 * MS;
    private static final String[] FIELDS = {"http.method", "GET", "http.route", "/pay"};

    public ToyServer(String host, String boot, long bootMs, int minutes, IntToLongFunction takesMs) {
        this(new ToyHost("shop", host, boot, bootMs, Duration.ofMinutes(1)), minutes, takesMs, Long.MAX_VALUE);
    }

    public void write(Path folder) throws IOException {
        write(folder, 0, minutes);
    }

    /** Writes the segments in a range of indexes. */
    public void write(Path folder, int first, int end) throws IOException {
        TreeMap<Long, Consumer<TraceWriter>> polls = new TreeMap<>();
        for (long task = 10; task < 10 + 300L * minutes; task++) {
            long startNs = BOOT_NS + (task - 10) * 200 * MS + MS / 2;
            long waitMs = takesMs.applyAsLong((int) (task - 10) / 5);
            for (long ms = 0; ; ms = Math.min(waitMs, ms + Math.min(waitMs, pollEveryMs))) {
                long timeNs = startNs + ms * MS;
                while (polls.containsKey(timeNs)) {
                    timeNs += 1000;
                }
                polls.put(timeNs, poll(timeNs, task, ms == 0, ms == waitMs));
                if (ms == waitMs || timeNs > BOOT_NS + minutes * MINUTE_NS) {
                    break;
                }
            }
        }
        for (int index = first; index < end; index++) {
            long openedNs = BOOT_NS + index * MINUTE_NS;
            TraceWriter trace = new TraceWriter()
                    .sync(openedNs, host.bootMs() * MS + index * MINUTE_NS)
                    .metadata(openedNs, "boot_id", host.boot());
            polls.subMap(openedNs, openedNs + MINUTE_NS).values().forEach(poll -> poll.accept(trace));
            trace.seal(openedNs + MINUTE_NS - 1, true).writeTo(folder.resolve(host.key(index)));
        }
    }

    private static Consumer<TraceWriter> poll(long timeNs, long task, boolean first, boolean last) {
        return trace -> {
            if (first) {
                trace.spawn(timeNs, task, "src/main.rs:1:1", true);
            } else {
                trace.wake(timeNs, 1, task);
            }
            trace.start(timeNs + 10, 0, task, "src/main.rs:1:1");
            SpanEvents.enter(trace, timeNs + 20, task, 2 * task, 0, "request", FIELDS);
            SpanEvents.enter(trace, timeNs + 30, task, 2 * task + 1, 0, "db");
            SpanEvents.exit(trace, timeNs + 40, task, 2 * task + 1, "db");
            if (last) {
                SpanEvents.close(trace, timeNs + 45, 2 * task + 1);
            }
            SpanEvents.exit(trace, timeNs + 50, task, 2 * task, "request", FIELDS);
            if (last) {
                SpanEvents.close(trace, timeNs + 55, 2 * task);
                trace.terminate(timeNs + 60, task);
            }
            trace.end(timeNs + 70, 0);
        };
    }
}
