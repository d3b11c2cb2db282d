package dev.pollwatch.trace;

import com.carrotsearch.hppc.LongArrayList;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/** Cuts the timeline events that the scan passes into {@link EventRange}s. */
final class EventRanges {
    private static final int RANGE_BYTES = 256;

    final List<EventRange> ranges = new ArrayList<>();

    private final Frames frames;
    private final Names names;
    private final MemoryBudget budget;
    private final LongArrayList gaps = new LongArrayList();
    private int from;
    private int to;
    private long timeBase;
    private int events;
    private long firstNs;
    private long lastNs;
    private boolean sorted;

    EventRanges(Frames frames, Names names, MemoryBudget budget) {
        this.frames = frames;
        this.names = names;
        this.budget = budget;
    }

    /** How many events the open range can take, of those that follow its last without a reset. */
    int room() {
        return events == 0 || frames.timeBase < lastNs ? 0 : EventRange.MAX_EVENTS - events;
    }

    /** Adds one event, whose frame lies between two positions and followed a time base. */
    void add(int frameStart, int frameEnd, long baseBefore) {
        if (events == EventRange.MAX_EVENTS) {
            close();
        }
        long time = frames.timeBase;
        if (events == 0) {
            budget.charge(RANGE_BYTES);
            from = frameStart;
            to = frameStart;
            timeBase = baseBefore;
            firstNs = time;
            lastNs = time;
            sorted = true;
        }
        sorted &= time >= lastNs;
        firstNs = Math.min(firstNs, time);
        extend(1, frameStart, frameEnd, baseBefore);
    }

    /** Adds events that rise in time up to the current base. */
    void extend(int count, int frameStart, int frameEnd, long baseBefore) {
        if (frameStart != to) {
            budget.charge(2 * Long.BYTES);
            gaps.add((long) to << Integer.SIZE | frameStart, baseBefore);
        }
        events += count;
        to = frameEnd;
        lastNs = Math.max(lastNs, frames.timeBase);
    }

    void close() {
        if (events > 0) {
            char[] used = new char[names.used.size()];
            for (int i = 0; i < used.length; i++) {
                used[i] = (char) names.used.buffer[i];
            }
            ranges.add(new EventRange(
                    ranges.size(),
                    from,
                    to,
                    timeBase,
                    frames.types,
                    used,
                    gaps.toArray(),
                    events,
                    firstNs,
                    lastNs,
                    sorted));
            names.used.elementsCount = 0;
            gaps.elementsCount = 0;
            events = 0;
        }
    }

    /** Charges for the most events that the merge will hold at once, and its two copies of them. */
    void chargeForMerge() {
        PriorityQueue<EventRange> open = new PriorityQueue<>(Comparator.comparingLong(EventRange::lastNs));
        long held = 0;
        long peak = 0;
        for (EventRange range : ranges.stream()
                .sorted(Comparator.comparingLong(EventRange::firstNs))
                .toList()) {
            while (!open.isEmpty() && open.element().lastNs() < range.firstNs()) {
                held -= open.remove().events();
            }
            open.add(range);
            held += range.events();
            peak = Math.max(peak, held);
        }
        budget.charge(3 * peak * EventBlock.BYTES_PER_EVENT);
    }
}
