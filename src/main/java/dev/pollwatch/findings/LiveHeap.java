package dev.pollwatch.findings;

import dev.pollwatch.evidence.Trend;
import dev.pollwatch.stack.OwnCode;
import dev.pollwatch.stats.Allocation;
import dev.pollwatch.text.Secrets;
import dev.pollwatch.trace.StackTag;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Follows a process's sampled heap from second to second, as a whole and by function. A leak shows
 * in its own function's level long before it does among the ups and downs of the whole.
 */
final class LiveHeap {
    private static final int VERSION = 1;
    private static final int MAX_FUNCTIONS = 32;
    private static final long STEP_NS = 1_000_000_000;

    /** Below this, a function's past is not worth keeping. */
    private static final long FOLLOWED_FROM_BYTES = 2 << 20;

    private final Map<String, Holder> holders = new TreeMap<>();
    private final Trend trend = new Trend();
    private long liveBytes;
    private long stepNs = Long.MIN_VALUE;
    private boolean seesFrees;

    /** A rise, and the code behind it. */
    record Growth(Trend.Rise rise, Suspect suspect) {}

    private static final class Holder {
        final Trend trend = new Trend();
        final StackTag stack;
        final @Nullable String route;
        long liveBytes;
        long bytesOfOtherRoutes;
        long mostBytes;
        long lastHighNs;

        Holder(StackTag stack, @Nullable String route) {
            this.stack = stack;
            this.route = route;
        }

        void add(Allocation change) {
            liveBytes += change.bytes();
            bytesOfOtherRoutes += Objects.equals(route, change.route()) ? 0 : change.bytes();
            if (liveBytes > mostBytes) {
                mostBytes = liveBytes;
                lastHighNs = change.wallNs();
            }
        }

        /** Decides which holder to drop: high for one that holds much and still grows. */
        double interest(long nowNs) {
            return (double) liveBytes / (Math.max(0, nowNs - lastHighNs) + STEP_NS);
        }

        Suspect suspect(OwnCode own) {
            return Suspect.of(
                    Map.of(stack, 1L), 3 * bytesOfOtherRoutes < liveBytes ? route : null, own);
        }
    }

    void add(List<Allocation> changes, OwnCode own) {
        for (Allocation change : changes) {
            moveTo(change.wallNs());
            liveBytes += change.bytes();
            seesFrees |= change.bytes() < 0;
            String function = own.functionOf(change.stack().calls());
            if (function != null && (change.bytes() > 0 || holders.containsKey(function))) {
                holders.computeIfAbsent(
                                function, unseen -> new Holder(change.stack(), change.route()))
                        .add(change);
            }
            if (holders.size() > MAX_FUNCTIONS) {
                holders.values()
                        .remove(
                                Collections.min(
                                        holders.values(),
                                        Comparator.comparingDouble(
                                                holder -> holder.interest(change.wallNs()))));
            }
        }
    }

    /** Notes the levels, up to a wall time before which nothing more changed them. */
    void moveTo(long wallNs) {
        long nextNs = wallNs - Math.floorMod(wallNs, STEP_NS);
        if (nextNs > stepNs) {
            if (stepNs != Long.MIN_VALUE && liveBytes > 0) {
                note(stepNs + STEP_NS);
                note(nextNs);
            }
            stepNs = nextNs;
        }
    }

    /** Unless frees are recorded, everything seems to be held. */
    boolean seesFrees() {
        return seesFrees;
    }

    /**
     * The largest rise of one function that the whole heap shares in, or else that of the whole.
     */
    Optional<Growth> growth(Function<Trend, Optional<Trend.Rise>> riseOf, OwnCode own) {
        if (!seesFrees) {
            return Optional.empty();
        }
        return holders.values().stream()
                .flatMap(
                        holder ->
                                riseOf
                                        .apply(holder.trend)
                                        .filter(
                                                rise ->
                                                        trend.change(rise.fromNs(), rise.toNs())
                                                                >= rise.size() / 2.0)
                                        .map(rise -> new Growth(rise, holder.suspect(own)))
                                        .stream())
                .max(Comparator.comparingLong(growth -> growth.rise.size()))
                .or(() -> riseOf.apply(trend).map(rise -> new Growth(rise, behind(rise, own))));
    }

    /**
     * The function whose allocations account for much of a rise. Where frees are not recorded, one
     * that allocated far more than the rise is only churning, and is left out.
     */
    Suspect behind(Trend.Rise rise, OwnCode own) {
        Function<Holder, Double> gain = holder -> holder.trend.change(rise.fromNs(), rise.toNs());
        return holders.values().stream()
                .filter(holder -> gain.apply(holder) >= rise.size() / (seesFrees ? 3.0 : 2.0))
                .filter(holder -> seesFrees || gain.apply(holder) <= 1.5 * rise.size())
                .max(Comparator.comparing(gain))
                .map(holder -> holder.suspect(own))
                .orElse(Suspect.NONE);
    }

    void clear() {
        holders.clear();
        trend.clear();
        liveBytes = 0;
        stepNs = Long.MIN_VALUE;
    }

    private void note(long wallNs) {
        trend.add(wallNs, liveBytes);
        for (Holder holder : holders.values()) {
            if (holder.liveBytes < FOLLOWED_FROM_BYTES) {
                holder.trend.clear();
            } else if (holder.trend.isEmpty()) {
                holder.trend.add(wallNs - STEP_NS, 0);
            }
            holder.trend.add(wallNs, holder.liveBytes);
        }
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    trend.write(fields.i64(liveBytes).i64(stepNs).flag(seesFrees));
                    fields.list(holders.entrySet(), LiveHeap::writeHolder);
                });
    }

    private static void writeHolder(Map.Entry<String, Holder> entry, WireWriter out) {
        Holder holder = entry.getValue();
        holder.stack.write(out.text(entry.getKey()));
        out.optionalText(holder.route).i64(holder.liveBytes).i64(holder.bytesOfOtherRoutes);
        holder.trend.write(out.i64(holder.mostBytes).i64(holder.lastHighNs));
    }

    void restore(WireReader in) {
        in.restorePart(
                LiveHeap.class,
                VERSION,
                version -> {
                    liveBytes = in.i64();
                    stepNs = in.i64();
                    seesFrees = in.flag();
                    trend.restore(in);
                    in.each(() -> restoreHolder(in));
                });
    }

    private void restoreHolder(WireReader in) {
        String function = in.text();
        Holder holder = new Holder(StackTag.read(in), Secrets.scrubOptional(in.optionalText()));
        holder.liveBytes = in.i64();
        holder.bytesOfOtherRoutes = in.i64();
        holder.mostBytes = in.i64();
        holder.lastHighNs = in.i64();
        holder.trend.restore(in);
        holders.put(function, holder);
    }
}
