package dev.pollwatch.summary;

import dev.pollwatch.base.text.Secrets;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Counts and sums by key and by second of monotonic time. A rule that asks these about the last ten
 * seconds gives the same answer whatever the length of the windows.
 */
public final class RecentSums {
    private static final int VERSION = 1;
    private static final long SECOND_NS = 1_000_000_000;

    /** Past this, new keys count as never seen, so nothing about them is taken to recur. */
    private static final int MAX_KEYS = 512;

    private final TreeMap<String, TreeMap<Long, Sum>> byKey = new TreeMap<>();

    /** How many values there were, and their total. */
    public record Sum(long count, long total) {
        Sum plus(Sum other) {
            return new Sum(count + other.count, total + other.total);
        }
    }

    public void add(String key, long timeNs, long count, long total) {
        if (byKey.size() < MAX_KEYS || byKey.containsKey(key)) {
            byKey.computeIfAbsent(key, unseen -> new TreeMap<>())
                    .merge(Math.floorDiv(timeNs, SECOND_NS), new Sum(count, total), Sum::plus);
        }
    }

    /** The sum over the whole seconds after one time, up to and including that of another. */
    public Sum between(String key, long afterNs, long untilNs) {
        TreeMap<Long, Sum> seconds = byKey.get(key);
        Sum sum = new Sum(0, 0);
        if (seconds != null) {
            long first = Math.floorDiv(afterNs, SECOND_NS);
            long last = Math.floorDiv(untilNs, SECOND_NS);
            for (Sum second : seconds.subMap(first, false, last, true).values()) {
                sum = sum.plus(second);
            }
        }
        return sum;
    }

    public List<String> keysStartingWith(String prefix) {
        return List.copyOf(byKey.subMap(prefix, prefix + Character.MAX_VALUE).keySet());
    }

    public void forgetBefore(long timeNs) {
        byKey.values()
                .forEach(seconds -> seconds.headMap(Math.floorDiv(timeNs, SECOND_NS)).clear());
        byKey.values().removeIf(Map::isEmpty);
    }

    public void clear() {
        byKey.clear();
    }

    public void write(WireWriter out) {
        out.part(VERSION, fields -> fields.list(byKey.entrySet(), RecentSums::writeKey));
    }

    private static void writeKey(Map.Entry<String, ? extends Map<Long, Sum>> key, WireWriter out) {
        out.text(key.getKey())
                .list(
                        key.getValue().entrySet(),
                        (second, to) ->
                                to.i64(second.getKey())
                                        .i64(second.getValue().count)
                                        .i64(second.getValue().total));
    }

    public void restore(WireReader in) {
        in.restorePart(RecentSums.class, VERSION, version -> in.each(() -> restoreKey(in)));
    }

    private void restoreKey(WireReader in) {
        String key = Secrets.scrub(in.text());
        in.each(() -> add(key, in.i64() * SECOND_NS, in.i64(), in.i64()));
    }
}
