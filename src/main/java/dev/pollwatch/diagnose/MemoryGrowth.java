package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.diagnose.LiveHeap.Growth;
import dev.pollwatch.ingest.segment.Ending;
import dev.pollwatch.rebuild.pass.Allocation;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Measure;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.Stats;
import dev.pollwatch.summary.Subject;
import dev.pollwatch.summary.Trend;
import dev.pollwatch.summary.Window;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiPredicate;

/**
 * Raises {@code memory_growth}. A cache that warms looks like a leak until it levels off, so a rise
 * must last for a while, unless the input ends while it is still rising.
 */
final class MemoryGrowth {
    private static final int VERSION = 1;

    /** A process's resident size creeps by itself, in proportion to it. */
    private static final double LEAST_SHARE = 0.1;

    /** Any process rises for a few seconds after it starts. */
    private static final long LEAST_AT_END_NS = 8_000_000_000L;

    private final LiveHeap heap = new LiveHeap();
    private final Trend rss = new Trend();
    private long judgedUntilNs = Long.MIN_VALUE;
    private long raisedUntilNs = Long.MIN_VALUE;

    void add(List<Allocation> allocations, DetectorContext context) {
        heap.add(allocations, context.ownCode());
    }

    void judge(Window window, DetectorContext context) {
        Stats process = window.subjects().get(Subject.PROCESS);
        // A late part of a window has no level of its own.
        if (process == null || window.startNs() < judgedUntilNs) {
            return;
        }
        judgedUntilNs = window.endNs();
        long untilNs = Math.min(window.endNs(), context.segments().lastEndWallNs());
        heap.moveTo(untilNs);
        Long peakBytes = process.value(Measure.MAX_RSS_BYTES);
        if (peakBytes != null) {
            rss.add(untilNs, peakBytes);
        }
        raiseIfRising(0, context.thresholds().whole(Threshold.MEMORY_GROWTH_TIME), context);
    }

    /** Ends a report. */
    void advance(DetectorContext context) {
        Ending ending = context.round().ending();
        long leastNs =
                Math.min(LEAST_AT_END_NS, context.thresholds().whole(Threshold.MEMORY_GROWTH_TIME));
        // The last level may have the frees of a clean exit.
        if ((ending == Ending.FLUSH || ending == Ending.END)
                && !raiseIfRising(0, leastNs, context)) {
            raiseIfRising(1, leastNs, context);
        }
        if (context.round().breaks()) {
            heap.clear();
            rss.clear();
        }
    }

    private boolean raiseIfRising(int skipped, long leastNs, DetectorContext context) {
        long leastBytes = context.thresholds().whole(Threshold.MEMORY_GROWTH) << 20;
        BiPredicate<Trend.Rise, Long> counts =
                (rise, fromBytes) ->
                        rise.toNs() - rise.fromNs() >= leastNs
                                && rise.size() >= leastBytes
                                && rise.size() >= LEAST_SHARE * fromBytes;
        Optional<Growth> growth =
                heap.growth(skipped, counts, context.ownCode())
                        .or(
                                () ->
                                        rss.steadyRise(
                                                        skipped,
                                                        rise -> counts.test(rise, rise.from()))
                                                .map(
                                                        rise ->
                                                                heap.behind(
                                                                        Cause.RSS,
                                                                        rise,
                                                                        context.ownCode())));
        growth.filter(found -> found.rise().toNs() > raisedUntilNs)
                .ifPresent(found -> raise(found.cause(), found.rise(), found.suspect(), context));
        return growth.isPresent();
    }

    private void raise(Cause cause, Trend.Rise rise, Suspect suspect, DetectorContext context) {
        raisedUntilNs = rise.toNs();
        Example example =
                new Example(
                        rise.size(), rise.fromNs(), rise.toNs(), Example.NO_WORKER, null, 0, null);
        context.finding(Kind.MEMORY_GROWTH, Severity.WARNING, Occurrences.of(example))
                .window(context.settings().windowOf(rise.toNs() - 1))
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
                                "who", Advice.onMemory(suspect, heap.seesFrees())));
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    heap.write(fields);
                    rss.write(fields);
                    fields.i64(judgedUntilNs).i64(raisedUntilNs);
                });
    }

    void restore(WireReader in) {
        in.restorePart(
                MemoryGrowth.class,
                VERSION,
                version -> {
                    heap.restore(in);
                    rss.restore(in);
                    judgedUntilNs = in.i64();
                    raisedUntilNs = in.i64();
                });
    }
}
