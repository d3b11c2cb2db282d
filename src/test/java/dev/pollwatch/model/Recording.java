package dev.pollwatch.model;

import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** Files a timeline as dial9 does: in a buffer per thread, handed over in batches, cut into segments. */
final class Recording {
    private static final int PROFILER = -1;

    /** A drain promises only what is this much older than the seal. */
    private static final long DRAIN_MARGIN_NS = 2_000_000_000L;

    final List<Part> parts = new ArrayList<>();

    private final Random random;
    private final Map<Integer, List<Event>> buffers = new TreeMap<>();
    private boolean lastDrained = true;
    private Part open;

    /** A segment, with its events in file order. */
    record Part(int index, long openedNs, List<Event> events, TraceWriter trace) {
        Path writeTo(Path folder, boolean gzip) throws IOException {
            return trace.writeTo(folder.resolve("abcd-1/trace." + index + (gzip ? ".bin.gz" : ".bin")));
        }
    }

    Recording(List<Event> timeline, Random random) {
        this.random = random;
        int eventsPerSegment = 1 + timeline.size() / (1 + random.nextInt(10));
        int eventsPerBatch = 1 + random.nextInt(2 * eventsPerSegment);
        long nowNs = RandomTimeline.START_NS;
        open(nowNs);
        for (Event event : timeline) {
            nowNs = event.timeNs();
            int buffer = event.kind() == Event.Kind.SAMPLE ? PROFILER : event.thread();
            buffers.computeIfAbsent(buffer, unseen -> new ArrayList<>()).add(event);
            if (random.nextInt(eventsPerBatch) == 0) {
                handOver(buffer, Long.MAX_VALUE);
            }
            if (random.nextInt(eventsPerSegment) == 0) {
                seal(nowNs, random.nextInt(3) > 0, nowNs - DRAIN_MARGIN_NS);
                open(nowNs);
            }
        }
        seal(nowNs, true, Long.MAX_VALUE - DRAIN_MARGIN_NS);
    }

    private void open(long nowNs) {
        open = new Part(parts.size(), nowNs, new ArrayList<>(), TraceWriter.opened(nowNs, "boot_id", "abcd-1"));
        parts.add(open);
    }

    /** A close on size strands every buffer, and a drain may strand each one's last moments. */
    private void seal(long nowNs, boolean drained, long drainedUntilNs) {
        if (drained) {
            List<Integer> order = new ArrayList<>(buffers.keySet());
            Collections.shuffle(order, random);
            order.forEach(buffer -> handOver(buffer, drainedUntilNs + random.nextInt(3) * DRAIN_MARGIN_NS / 2));
        }
        open.trace.seal(nowNs, drained && lastDrained);
        lastDrained = drained;
    }

    private void handOver(int buffer, long beforeNs) {
        List<Event> held = buffers.get(buffer);
        List<Event> batch = held.subList(0, (int)
                held.stream().filter(event -> event.timeNs() < beforeNs).count());
        if (buffer == PROFILER) {
            // The profiler reads a ring per CPU, so its samples are in no order.
            Collections.shuffle(batch, random);
        }
        open.trace.batch();
        batch.forEach(event -> event.writeTo(open.trace));
        open.events.addAll(batch);
        batch.clear();
    }
}
