package dev.pollwatch.diagnose;

import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.rebuild.pass.Allocation;
import dev.pollwatch.summary.Trend;
import dev.pollwatch.trace.StackTag;
import dev.pollwatch.trace.stack.OwnCode;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Follows a process's sampled heap from second to second, as a whole and by function. A leak shows
 * in its own function's level long before it does among the ups and downs of the whole.
 *
 * <p>Levels count from where reading began, so the whole may fall below zero. A function's level
 * lacks the frees whose allocation was not seen.
 */
final class LiveHeap {
    private static final int VERSION = 2;
    private static final int MAX_FUNCTIONS = 32;
    private static final long STEP_NS = 1_000_000_000;

    /** Below this, a function's past is not worth keeping. */
    private static final long FOLLOWED_FROM_BYTES = 2 << 20;

    private static final int NOISE_DEVIATIONS = 4;

    private final Map<String, Holder> holders = new TreeMap<>();
    private final Trend trend = new Trend();
    private final Trend unownedFreed = new Trend();
    private long liveBytes;
    private long unownedFreedBytes;
    private long sinceNs = Long.MAX_VALUE;

    /**
     * What has been freed of the heap from before {@link #sinceNs}, which was at least as large.
     */
    private long earlierBytes;

    /** The least that a sample has stood for, which is about the sampling rate. */
    private long sampleBytes = Long.MAX_VALUE;

    private long stepNs = Long.MIN_VALUE;
    private boolean seesFrees;

    /** A rise, and the code behind it. */
    record Growth(Cause cause, Trend.Rise rise, Suspect suspect) {}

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
            sinceNs = Math.min(sinceNs, change.wallNs());
            liveBytes += change.bytes();
            seesFrees |= change.bytes() < 0;
            earlierBytes -= change.allocatedNs() < sinceNs ? change.bytes() : 0;
            sampleBytes = Math.min(sampleBytes, Math.abs(change.bytes()));
            StackTag stack = change.stack();
            if (stack == null) {
                unownedFreedBytes -= change.bytes();
                continue;
            }
            String function = own.functionOf(stack.calls());
            if (function != null && (change.bytes() > 0 || holders.containsKey(function))) {
                holders.computeIfAbsent(function, unseen -> new Holder(stack, change.route()))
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
            if (stepNs != Long.MIN_VALUE && sinceNs != Long.MAX_VALUE) {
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
     *
     * @param counts takes a rise, and the level that it began from
     */
    Optional<Growth> growth(int skipped, BiPredicate<Trend.Rise, Long> counts, OwnCode own) {
        if (!seesFrees) {
            return Optional.empty();
        }
        BiPredicate<Trend.Rise, Long> real = counts.and(this::exceedsNoise);
        return holders.values().stream()
                .flatMap(
                        holder ->
                                holder
                                        .trend
                                        .steadyRise(
                                                skipped,
                                                rise -> real.test(rise, rise.from()) && isOwn(rise))
                                        .filter(
                                                rise ->
                                                        trend.change(rise.fromNs(), rise.toNs())
                                                                >= rise.size() / 2.0)
                                        .map(
                                                rise ->
                                                        new Growth(
                                                                Cause.HEAP,
                                                                rise,
                                                                holder.suspect(own)))
                                        .stream())
                .max(Comparator.comparingLong(growth -> growth.rise.size()))
                .or(
                        () ->
                                trend.steadyRise(
                                                skipped,
                                                rise -> real.test(rise, rise.from() + earlierBytes))
                                        .map(rise -> behind(Cause.HEAP, rise, own)));
    }

    /**
     * The function whose allocations account for much of a rise, with its own size and onset. Where
     * frees are not recorded it has neither, and one that allocated far more is only churning.
     */
    Growth behind(Cause cause, Trend.Rise whole, OwnCode own) {
        return holders.values().stream()
                .filter(holder -> !holder.trend.isEmpty())
                .map(
                        holder ->
                                new Growth(
                                        Cause.HEAP,
                                        holder.trend.riseWithin(whole.fromNs(), whole.toNs()),
                                        holder.suspect(own)))
                .filter(part -> part.rise.size() >= whole.size() / (seesFrees ? 3.0 : 2.0))
                .filter(
                        part ->
                                seesFrees
                                        ? isOwn(part.rise)
                                        : part.rise.size() <= 1.5 * whole.size())
                .max(Comparator.comparingLong(part -> part.rise.size()))
                .map(part -> seesFrees ? part : new Growth(cause, whole, part.suspect))
                .orElse(new Growth(cause, whole, Suspect.NONE));
    }

    /** Any of the frees that name no function may have been of this one's allocations. */
    private boolean isOwn(Trend.Rise rise) {
        return unownedFreed.change(rise.fromNs(), rise.toNs()) < rise.size() / 2.0;
    }

    /** A flat heap's samples are a Poisson count, so two levels differ by chance. */
    private boolean exceedsNoise(Trend.Rise rise, long levelBytes) {
        return rise.size()
                > NOISE_DEVIATIONS * Math.sqrt(2.0 * Math.max(0, levelBytes) * sampleBytes);
    }

    void clear() {
        holders.clear();
        trend.clear();
        unownedFreed.clear();
        liveBytes = 0;
        unownedFreedBytes = 0;
        sinceNs = Long.MAX_VALUE;
        earlierBytes = 0;
        stepNs = Long.MIN_VALUE;
    }

    private void note(long wallNs) {
        trend.add(wallNs, liveBytes);
        if (unownedFreedBytes > 0) {
            if (unownedFreed.isEmpty()) {
                unownedFreed.add(wallNs - STEP_NS, 0);
            }
            unownedFreed.add(wallNs, unownedFreedBytes);
        }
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
                    unownedFreed.write(fields.i64(unownedFreedBytes));
                    fields.i64(sinceNs).i64(earlierBytes).i64(sampleBytes);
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
                    if (version >= 2) {
                        unownedFreedBytes = in.i64();
                        unownedFreed.restore(in);
                        sinceNs = in.i64();
                        earlierBytes = in.i64();
                        sampleBytes = in.i64();
                    } else if (!trend.isEmpty()) {
                        sinceNs = stepNs;
                    }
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
