package dev.pollwatch.trace;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A scanned trace's timeline events, a block at a time, in order of time and then of position. */
public final class OrderedEvents {
    private static final int BLOCK_EVENTS = 16_384;
    private static final int LEAST_EVENTS_PER_RUN = 512;

    private final byte[] data;
    private final Deque<Run> waiting;
    private final List<OpenRun> open = new ArrayList<>();

    private final TimeOrder order = new TimeOrder();

    OrderedEvents(byte[] data, List<Run> runs) {
        this.data = data;
        this.waiting =
                runs.stream()
                        .sorted(Comparator.comparingLong(Run::firstNs))
                        .collect(Collectors.toCollection(ArrayDeque::new));
    }

    /** The next block, or null after the last. */
    public @Nullable EventBlock next() {
        long horizonNs = openUpToHorizon();
        if (open.isEmpty()) {
            return null;
        }
        int total = 0;
        for (OpenRun run : open) {
            run.end =
                    horizonNs == Long.MAX_VALUE
                            ? run.events.size()
                            : run.events.countBefore(horizonNs + 1);
            total += run.end - run.next;
        }
        EventBlock unmerged = new EventBlock(total);
        open.sort(Comparator.comparingInt(run -> run.number));
        for (OpenRun run : open) {
            unmerged.append(run.events, run.next, run.end);
            run.next = run.end;
            if (run.left() == 0) {
                run.events.recycle();
            }
        }
        open.removeIf(run -> run.left() == 0);
        EventBlock merged = unmerged.gather(order.of(unmerged.times, total), 0, total);
        unmerged.recycle();
        return merged;
    }

    /** Picks a time with about a block of events up to it, and opens every run that has any. */
    private long openUpToHorizon() {
        int target = Math.max(BLOCK_EVENTS, LEAST_EVENTS_PER_RUN * open.size());
        int quota = target / Math.max(open.size(), 1);
        long horizonNs = Long.MAX_VALUE;
        long available = 0;
        for (int i = 0;
                i < open.size() || (!waiting.isEmpty() && waiting.element().firstNs() <= horizonNs);
                i++) {
            if (i == open.size()) {
                open.add(decode(waiting.remove()));
            }
            OpenRun run = open.get(i);
            if (run.left() > quota) {
                horizonNs = Math.min(horizonNs, run.events.times[run.next + quota]);
            }
            available += Math.min(run.left(), quota);
            if (available >= target && !waiting.isEmpty()) {
                horizonNs = Math.min(horizonNs, waiting.element().firstNs());
            }
        }
        return horizonNs;
    }

    private OpenRun decode(Run run) {
        EventBlock events = new EventBlock(run.events());
        run.decode(data, events);
        return new OpenRun(run.number(), run.sorted() ? events : events.sorted());
    }

    private static final class OpenRun {
        final int number;
        final EventBlock events;
        int next;
        int end;

        OpenRun(int number, EventBlock events) {
            this.number = number;
            this.events = events;
        }

        int left() {
            return events.size() - next;
        }
    }
}
