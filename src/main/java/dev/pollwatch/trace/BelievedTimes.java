package dev.pollwatch.trace;

import java.time.Duration;
import java.util.Arrays;

/**
 * Which of a trace's times can be true. Each batch has its own time base, so a wrong time is the word of one batch. A
 * time is believed if it is near one that a clock sync or two batches vouch for.
 *
 * <p>Silence proves nothing: an idle process, or one that is not recording, leaves a segment open for days. But when it
 * goes on, its flush thread and its workers each hand over a batch.
 */
final class BelievedTimes {
    /** Nothing is logged after the seal. This much is left for what a drain may overlap. */
    private static final long PAST_SEAL_NS = Duration.ofSeconds(30).toNanos();

    /** How far one thread may be from the others, as when it alone has woken from a pause. */
    private static final long ALONE_NS = Duration.ofHours(1).toNanos();

    /** While segments close on size, a quiet thread's events come any number of files late. */
    private static final long STRANDED_NS = Duration.ofDays(1).toNanos();

    // Of the batch being scanned, and the two most extreme of all batches. Starts are negated.
    private long startNs = Long.MAX_VALUE;
    private long endNs = TraceFacts.NO_TIME;
    private final long[] starts = {TraceFacts.NO_TIME, TraceFacts.NO_TIME};
    private final long[] ends = {TraceFacts.NO_TIME, TraceFacts.NO_TIME};

    /** Only the runtime's events and samples bound a trace's start: the others may be back-dated. */
    void add(long timeNs, boolean ofRuntime) {
        startNs = ofRuntime ? Math.min(startNs, timeNs) : startNs;
        endNs = Math.max(endNs, timeNs);
    }

    void endBatch() {
        keepHighest(starts, startNs == Long.MAX_VALUE ? TraceFacts.NO_TIME : -startNs);
        keepHighest(ends, endNs);
        startNs = Long.MAX_VALUE;
        endNs = TraceFacts.NO_TIME;
    }

    private static void keepHighest(long[] two, long value) {
        two[0] = Math.max(two[0], value);
        Arrays.sort(two);
    }

    /** The first of the runtime's events, or the largest long if there is none. */
    long firstOfRuntimeNs() {
        return starts[1] == TraceFacts.NO_TIME ? Long.MAX_VALUE : -starts[1];
    }

    /** A seal moves the frontier, so one that is far past all else counts as being at the end. */
    long sealNs(TraceFacts facts) {
        long lastNs = Math.max(ends[1], facts.syncNs());
        return lastNs != TraceFacts.NO_TIME && facts.sealNs() > lastNs + ALONE_NS ? lastNs : facts.sealNs();
    }

    long latestNs(TraceFacts facts) {
        long vouchedNs = Math.max(ends[0], facts.openedNs());
        long sealNs = sealNs(facts);
        // A seal from before the opening is itself wrong.
        return sealNs != TraceFacts.NO_TIME && sealNs >= facts.openedNs()
                ? Math.max(vouchedNs, sealNs) + PAST_SEAL_NS
                : vouchedNs + ALONE_NS;
    }

    long earliestNs(TraceFacts facts) {
        long vouchedNs = starts[0] == TraceFacts.NO_TIME ? facts.openedNs() : Math.min(-starts[0], facts.openedNs());
        // The label says that the segment before this one took all that the threads held.
        return Math.max(
                vouchedNs - (Boolean.TRUE.equals(facts.complete()) ? ALONE_NS : STRANDED_NS),
                latestNs(facts) - Scan.MAX_SPREAD_NS);
    }
}
