package dev.pollwatch.stats;

import dev.pollwatch.segment.Anomalies;
import dev.pollwatch.segment.SegmentReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What the stages have gathered about a process since its detectors last ran. They run at the end
 * of every split, so none of this is ever in a checkpoint.
 */
public final class PartialStats {
    public final Windows windows = new Windows();
    public final Anomalies anomalies = new Anomalies();

    /** The polls that were long, and those that are still open. */
    public final List<PollEvidence> polls = new ArrayList<>();

    /** Scheduling delays from 1 ms up. */
    public final Intervals waits = new Intervals();

    /** Stretches from 10 ms up in which a runtime started no poll. */
    public final Intervals stalls = new Intervals();

    /** The segments that began to arrive, by the number of their split. */
    public final Map<Long, SegmentReport> segments = new TreeMap<>();

    /** The sampled allocations and frees, in order. */
    public final List<Allocation> allocations = new ArrayList<>();

    /** The crates of all span targets that the process has shown. */
    public Set<String> spanCrates = Set.of();

    public @Nullable NotableRows notable;
}
