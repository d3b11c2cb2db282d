package dev.pollwatch.findings;

import dev.pollwatch.config.Threshold;
import dev.pollwatch.evidence.Trend;
import dev.pollwatch.findings.Finding.Severity;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.stats.Allocation;
import dev.pollwatch.stats.Example;
import dev.pollwatch.stats.Measure;
import dev.pollwatch.stats.Occurrences;
import dev.pollwatch.stats.Stats;
import dev.pollwatch.stats.Subject;
import dev.pollwatch.stats.Window;
import dev.pollwatch.text.Human;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Raises {@code memory_growth}. A cache that warms looks like a leak until it levels off, so a rise
 * must last for some windows, unless the process ends while it is still rising.
 */
final class MemoryGrowth {
    private static final int VERSION = 1;

    /** A process's resident size creeps by itself, in proportion to it. */
    private static final double LEAST_SHARE = 0.1;

    private final Trend heap = new Trend();
    private final Trend rss = new Trend();
    private final Allocators allocators = new Allocators();
    private long liveBytes;
    private boolean seesFrees;
    private long judgedUntilNs = Long.MIN_VALUE;
    private long raisedUntilNs = Long.MIN_VALUE;

    void add(List<Allocation> allocations, DetectorContext context) {
        allocators.add(allocations, context.ownCode());
    }

    void judge(Window window, DetectorContext context) {
        window.forEach(
                Subject.Type.HEAP,
                (stack, stats) -> {
                    liveBytes +=
                            stats.get(Measure.ALLOCATED_BYTES) - stats.get(Measure.FREED_BYTES);
                    seesFrees |= stats.get(Measure.FREE_READINGS) > 0;
                });
        if (window.startNs() < judgedUntilNs) {
            // A late part of a window has no level of its own.
            return;
        }
        judgedUntilNs = window.endNs();
        heap.add(window.endNs(), liveBytes);
        Stats process = window.subjects().get(Subject.PROCESS);
        Long peakBytes = process == null ? null : process.value(Measure.MAX_RSS_BYTES);
        if (peakBytes != null) {
            rss.add(window.endNs(), peakBytes);
        }
        raiseIfRising(
                0,
                context.thresholds().whole(Threshold.MEMORY_GROWTH_WINDOWS) * window.lengthNs(),
                context);
    }

    /** Ends a report. */
    void advance(DetectorContext context) {
        Ending ending = context.round().ending();
        // The last window is cut short, and has the frees of a clean exit.
        if ((ending == Ending.FLUSH || ending == Ending.END) && !raiseIfRising(0, 0, context)) {
            raiseIfRising(1, 0, context);
        }
        if (context.round().breaks()) {
            heap.clear();
            rss.clear();
            allocators.clear();
        }
    }

    private boolean raiseIfRising(int skipped, long leastNs, DetectorContext context) {
        long leastBytes = context.thresholds().whole(Threshold.MEMORY_GROWTH) << 20;
        for (Cause cause : seesFrees ? List.of(Cause.HEAP, Cause.RSS) : List.of(Cause.RSS)) {
            Trend.Rise rise = (cause == Cause.HEAP ? heap : rss).steadyRise(skipped);
            if (rise != null
                    && rise.size() >= Math.max((double) leastBytes, LEAST_SHARE * rise.from())
                    && rise.toNs() - rise.fromNs() >= leastNs) {
                if (rise.toNs() > raisedUntilNs) {
                    raise(cause, rise, context);
                }
                return true;
            }
        }
        return false;
    }

    private void raise(Cause cause, Trend.Rise rise, DetectorContext context) {
        raisedUntilNs = rise.toNs();
        Suspect suspect = allocators.behind(rise, seesFrees, context.ownCode());
        Example example =
                new Example(
                        rise.size(), rise.fromNs(), rise.toNs(), Example.NO_WORKER, null, 0, null);
        context.finding(Kind.MEMORY_GROWTH, Severity.WARNING, Occurrences.of(example))
                .window(context.rules().windowOf(rise.toNs() - 1))
                .subject(Objects.requireNonNullElse(suspect.function(), "memory"))
                .cause(cause)
                .suspect(suspect)
                .raise(
                        Map.of(
                                "what",
                                        cause == Cause.HEAP
                                                ? "The live heap"
                                                : "The peak resident size",
                                "time", Human.duration(rise.toNs() - rise.fromNs()),
                                "who",
                                        Advice.onMemory(
                                                suspect, !allocators.isEmpty() && seesFrees)));
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    heap.write(fields);
                    rss.write(fields);
                    allocators.write(fields);
                    fields.i64(liveBytes).flag(seesFrees).i64(judgedUntilNs).i64(raisedUntilNs);
                });
    }

    void restore(WireReader in) {
        in.restorePart(
                MemoryGrowth.class,
                VERSION,
                version -> {
                    heap.restore(in);
                    rss.restore(in);
                    allocators.restore(in);
                    liveBytes = in.i64();
                    seesFrees = in.flag();
                    judgedUntilNs = in.i64();
                    raisedUntilNs = in.i64();
                });
    }
}
