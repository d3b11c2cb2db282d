package dev.pollwatch.rebuild.pass;

import dev.pollwatch.summary.Stretch;
import dev.pollwatch.trace.Samples;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one worker did since the detectors last ran, as far as it bears on single polls. */
public final class WorkerActivity {
    public static final long NEVER = Long.MIN_VALUE;

    /** The active periods that were long enough to hold a poll worth judging, in order. */
    public final List<Period> periods = new ArrayList<>();

    /** The parks that were long enough to hold up a task, in order. */
    public final List<Stretch> parks = new ArrayList<>();

    /** Its longer waits in the kernel's run queue. */
    public final List<Stretch> kernelWaits = new ArrayList<>();

    /** The long stretches in which it was unparked and in no poll. */
    public final List<Unpolled> unpolled = new ArrayList<>();

    /** Parks during which its CPU clock ran, so that the recorder must have been switched off. */
    public final List<Stretch> unrecorded = new ArrayList<>();

    /** Its samples outside polls, in order, but for those in the runtime's own parking. */
    public final Samples betweenPolls = new Samples(0);

    /** The times of its first and last event, or {@link #NEVER} if it only had samples. */
    public long firstNs = NEVER;

    public long lastNs = NEVER;

    /** Whether its last event left it unparked and in no poll. */
    public boolean endsUnpolled;

    public boolean endsParked;

    /** The active period that holds a stretch of time, if it has ended. */
    public @Nullable Period periodAround(long fromNs, long toNs) {
        int found = Collections.binarySearch(periods, new Period(0, toNs, 0), Comparator.comparingLong(Period::toNs));
        int next = found < 0 ? -found - 1 : found;
        return next < periods.size() && periods.get(next).fromNs <= fromNs ? periods.get(next) : null;
    }

    /** How much of a stretch of time it spent in its longer parks. */
    public long parkedNs(Stretch time) {
        return parks.stream()
                .mapToLong(park -> park.overlapNs(time.fromNs(), time.toNs()))
                .sum();
    }

    /** From an unpark to the next park, with what the thread's CPU clock gained. */
    public record Period(long fromNs, long toNs, long cpuNs) {}

    /** A stretch outside any poll, which a park or else the next poll ended. */
    public record Unpolled(Stretch time, boolean endsInPark) {}
}
