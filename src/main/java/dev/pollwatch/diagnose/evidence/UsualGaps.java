package dev.pollwatch.diagnose.evidence;

import dev.pollwatch.base.wire.Stored;
import dev.pollwatch.rebuild.pass.ProcessReducer;
import dev.pollwatch.summary.Stretch;
import java.util.Map;
import java.util.TreeMap;

/**
 * How long each runtime goes without starting a poll when nothing holds it up. A frozen runtime drives no I/O and no
 * timers, so nothing is seen to wait for it, and only this shows that it would have had work.
 */
@Stored
public final class UsualGaps {

    /** The longest gap of this period and the one before it counts. */
    private static final long PERIOD_NS = 30_000_000_000L;

    private final Map<String, Longest> byRuntime = new TreeMap<>();

    private record Longest(long period, long nowNs, long beforeNs) {}

    /** Notes an idle gap. They must come in order. */
    public void add(String runtime, Stretch gap) {
        long period = Math.floorDiv(gap.toNs(), PERIOD_NS);
        Longest known = byRuntime.getOrDefault(runtime, new Longest(period, 0, 0));
        byRuntime.put(
                runtime,
                known.period == period
                        ? new Longest(period, Math.max(known.nowNs, gap.lengthNs()), known.beforeNs)
                        : new Longest(period, gap.lengthNs(), known.period == period - 1 ? known.nowNs : 0));
    }

    /** Whether a gap is over twice as long as any before it. */
    public boolean isUnusual(String runtime, Stretch gap) {
        Longest known = byRuntime.get(runtime);
        long usualNs = ProcessReducer.GAP_FROM_NS;
        if (known != null && known.period >= Math.floorDiv(gap.fromNs(), PERIOD_NS) - 1) {
            usualNs = Math.max(known.nowNs, known.beforeNs);
        }
        return gap.lengthNs() > 2 * usualNs;
    }

    public void clear() {
        byRuntime.clear();
    }
}
