package dev.pollwatch.findings;

import dev.pollwatch.evidence.Trend;
import dev.pollwatch.stack.OwnCode;
import dev.pollwatch.stats.Allocation;
import dev.pollwatch.trace.StackTag;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The functions that hold most of a process's sampled heap. */
final class Allocators {
    private static final int VERSION = 1;
    private static final int MAX_FUNCTIONS = 32;

    private final Map<String, Holder> holders = new TreeMap<>();

    private static final class Holder {
        final StackTag stack;
        final @Nullable String route;
        long liveBytes;
        long mostBytes;

        /** How often it reached a new high, and when it last did. */
        long highs;

        long lastHighNs;

        Holder(StackTag stack, @Nullable String route) {
            this.stack = stack;
            this.route = route;
        }
    }

    void add(List<Allocation> allocations, OwnCode own) {
        for (Allocation allocation : allocations) {
            String key =
                    FindingBuilder.subjectOf(
                            own.functionOf(allocation.stack().calls()), allocation.route());
            Holder holder =
                    holders.computeIfAbsent(
                            key, unseen -> new Holder(allocation.stack(), allocation.route()));
            holder.liveBytes += allocation.bytes();
            if (holder.liveBytes > holder.mostBytes) {
                holder.mostBytes = holder.liveBytes;
                holder.highs++;
                holder.lastHighNs = allocation.wallNs();
            }
        }
        while (holders.size() > MAX_FUNCTIONS) {
            holders.remove(
                    Collections.min(
                                    holders.entrySet(),
                                    Comparator.comparingLong(entry -> entry.getValue().liveBytes))
                            .getKey());
        }
    }

    /**
     * The function that holds enough to account for a rise, and that was still growing at its end.
     * Where frees are not recorded everything seems to be held, and only the right amount counts.
     */
    Suspect behind(Trend.Rise rise, boolean seesFrees, OwnCode own) {
        long lateNs = rise.toNs() - (rise.toNs() - rise.fromNs()) / 4;
        return holders.values().stream()
                .filter(
                        holder ->
                                holder.lastHighNs >= lateNs && holder.liveBytes >= rise.size() / 3)
                .filter(holder -> seesFrees || holder.liveBytes <= 2 * rise.size())
                .max(Comparator.comparingLong(holder -> holder.highs))
                .map(holder -> Suspect.of(Map.of(holder.stack, 1L), holder.route, own))
                .orElse(Suspect.NONE);
    }

    boolean isEmpty() {
        return holders.isEmpty();
    }

    void clear() {
        holders.clear();
    }

    void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.list(
                                holders.entrySet(),
                                (entry, to) -> {
                                    Holder holder = entry.getValue();
                                    holder.stack.write(to.text(entry.getKey()));
                                    to.optionalText(holder.route)
                                            .i64(holder.liveBytes)
                                            .i64(holder.mostBytes)
                                            .i64(holder.highs)
                                            .i64(holder.lastHighNs);
                                }));
    }

    void restore(WireReader in) {
        in.restorePart(Allocators.class, VERSION, version -> in.each(() -> restoreHolder(in)));
    }

    private void restoreHolder(WireReader in) {
        String key = in.text();
        Holder holder = new Holder(StackTag.read(in), in.optionalText());
        holder.liveBytes = in.i64();
        holder.mostBytes = in.i64();
        holder.highs = in.i64();
        holder.lastHighNs = in.i64();
        holders.put(key, holder);
    }
}
