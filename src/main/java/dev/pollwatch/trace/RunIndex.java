package dev.pollwatch.trace;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/** Cuts the timeline events that the scan passes into {@link Run}s. */
final class RunIndex {
    private static final int RUN_BYTES = 256;

    final List<Run> runs = new ArrayList<>();

    private final Frames frames;
    private final Names names;
    private final MemoryBudget budget;
    private int from;
    private int to;
    private long timeBase;
    private int events;
    private long firstNs;
    private long lastNs;
    private boolean sorted;

    RunIndex(Frames frames, Names names, MemoryBudget budget) {
        this.frames = frames;
        this.names = names;
        this.budget = budget;
    }

    /** How many events the open run can take, of those that follow its last without a reset. */
    int room() {
        return events == 0 || frames.timeBase < lastNs ? 0 : Run.MAX_EVENTS - events;
    }

    /** Adds one event, whose frame lies between two positions and followed a time base. */
    void add(int frameStart, int frameEnd, long baseBefore) {
        if (events == Run.MAX_EVENTS) {
            close();
        }
        long time = frames.timeBase;
        if (events == 0) {
            budget.charge(RUN_BYTES);
            from = frameStart;
            timeBase = baseBefore;
            firstNs = time;
            lastNs = time;
            sorted = true;
        }
        sorted &= time >= lastNs;
        firstNs = Math.min(firstNs, time);
        extend(1, frameEnd);
    }

    /** Adds events that rise in time up to the current base. */
    void extend(int count, int frameEnd) {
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
            runs.add(
                    new Run(
                            runs.size(),
                            from,
                            to,
                            timeBase,
                            frames.types,
                            used,
                            events,
                            firstNs,
                            lastNs,
                            sorted));
            names.used.elementsCount = 0;
            events = 0;
        }
    }

    /** Charges for the most events that the merge will hold at once, and its two copies of them. */
    void chargeForMerge() {
        PriorityQueue<Run> open = new PriorityQueue<>(Comparator.comparingLong(Run::lastNs));
        long held = 0;
        long peak = 0;
        for (Run run : runs.stream().sorted(Comparator.comparingLong(Run::firstNs)).toList()) {
            while (!open.isEmpty() && open.element().lastNs() < run.firstNs()) {
                held -= open.remove().events();
            }
            open.add(run);
            held += run.events();
            peak = Math.max(peak, held);
        }
        budget.charge(3 * peak * EventBlock.BYTES_PER_EVENT);
    }
}
