package dev.pollwatch.span;

import dev.pollwatch.config.Rules;
import dev.pollwatch.stats.Measure;
import dev.pollwatch.stats.PartialStats;
import dev.pollwatch.stats.Stats;
import dev.pollwatch.stats.Subject;
import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.trace.ResourceUsage;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Spreads what a process used between two readings evenly over the windows between them. */
final class ResourceTracker {
    private static final int VERSION = 1;

    /** Readings further apart than this had recording switched off between them. */
    private static final long MAX_INTERVAL_NS = Duration.ofMinutes(10).toNanos();

    private static final List<Measure> COUNTERS =
            ResourceUsage.COUNTERS.stream()
                    .map(name -> Measure.valueOf(name.toUpperCase(Locale.ROOT)))
                    .toList();

    private final Rules rules;
    private @Nullable ResourceUsage last;
    private long lastNs;

    ResourceTracker(Rules rules) {
        this.rules = rules;
    }

    void addUsage(long timeNs, long offsetNs, ResourceUsage usage, PartialStats partial) {
        if (usage.maxRssBytes() != EventBlock.ABSENT) {
            processAt(timeNs + offsetNs, partial).raise(Measure.MAX_RSS_BYTES, usage.maxRssBytes());
        }
        if (last != null && timeNs <= lastNs) {
            return;
        }
        if (last != null && timeNs - lastNs <= MAX_INTERVAL_NS) {
            spread(last, usage, lastNs + offsetNs, timeNs + offsetNs, partial);
        }
        last = usage;
        lastNs = timeNs;
    }

    void addAcceptQueue(long wallNs, long connections, long backlogLimit, PartialStats partial) {
        Stats stats = processAt(wallNs, partial);
        stats.raise(Measure.MAX_ACCEPT_QUEUE, connections);
        if (backlogLimit > 0) {
            stats.raise(
                    Measure.MAX_ACCEPT_QUEUE_PERCENT, (long) (100.0 * connections / backlogLimit));
        }
    }

    void breakOff() {
        last = null;
    }

    private void spread(
            ResourceUsage before,
            ResourceUsage after,
            long fromWallNs,
            long toWallNs,
            PartialStats partial) {
        double lengthNs = (double) (toWallNs - fromWallNs);
        for (long startNs = fromWallNs, endNs; startNs < toWallNs; startNs = endNs) {
            endNs = Math.min(toWallNs, rules.windowOf(startNs) + rules.windowNs());
            Stats stats = processAt(startNs, partial);
            stats.add(Measure.USAGE_READINGS, 1);
            stats.add(Measure.MEASURED_NS, endNs - startNs);
            for (int i = 0; i < COUNTERS.size(); i++) {
                long used = Math.max(0, after.counters().get(i) - before.counters().get(i));
                // Rounding both ends keeps the sum over windows exact.
                stats.add(
                        COUNTERS.get(i),
                        Math.round(used * ((endNs - fromWallNs) / lengthNs))
                                - Math.round(used * ((startNs - fromWallNs) / lengthNs)));
            }
        }
    }

    private Stats processAt(long wallNs, PartialStats partial) {
        return partial.windows.at(wallNs, rules).stats(Subject.PROCESS);
    }

    void write(WireWriter out) {
        out.part(VERSION, fields -> fields.optional(last, ResourceUsage::write).i64(lastNs));
    }

    void restore(WireReader in) {
        in.restorePart(
                ResourceTracker.class,
                VERSION,
                version -> {
                    last = in.optional(ResourceUsage::read);
                    lastNs = in.i64();
                });
    }
}
