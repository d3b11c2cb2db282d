package dev.pollwatch.trace;

import dev.pollwatch.config.AttributeRules;
import java.time.Duration;

/** What the collectors of one scan share: where it stands, and what it has gathered. */
final class Scan {
    /** Further from a trace's first event than this, a time is taken for damage. */
    static final long MAX_SPREAD_NS = Duration.ofDays(30).toNanos();

    final Cursor in;
    final MemoryBudget budget;
    final Frames frames;
    final Names names;
    final EventRanges ranges;
    final Stacks stacks;
    final SampleCollector samples;
    final AppEventBuffer appEvents;
    final SpanLabels spanLabels;
    final TraceFacts facts = new TraceFacts();

    /** Where the current frame begins. */
    int frameStart;

    /** The time base that the current event followed. */
    long timeBaseBefore;

    long earliestNs = 0;
    long latestNs = (1L << 62) - 1;
    private boolean anchored;

    Scan(byte[] data, int length, long memoryLimitBytes, AttributeRules attributes) {
        in = new Cursor(data, 0, length);
        budget = new MemoryBudget(memoryLimitBytes);
        frames = new Frames(in, budget, reader -> EventCollectors.of(reader, this));
        names = new Names(frames, budget);
        ranges = new EventRanges(frames, names, budget);
        stacks = new Stacks(frames, in, budget);
        samples = new SampleCollector(this);
        appEvents = new AppEventBuffer(this);
        spanLabels = new SpanLabels(this, attributes);
    }

    boolean isPlausible(long timeNs) {
        return timeNs >= earliestNs && timeNs <= latestNs && (anchored || timeNs > 0);
    }

    /** The first time that is required sets the range for all others. */
    void requirePlausible(long timeNs) {
        if (timeNs < earliestNs || timeNs > latestNs) {
            throw TraceException.corrupt("an event's time is more than 30 days from the others");
        }
        if (!anchored) {
            anchored = true;
            earliestNs = Math.max(0, timeNs - MAX_SPREAD_NS);
            latestNs = Math.min(latestNs, timeNs + MAX_SPREAD_NS);
        }
    }
}
