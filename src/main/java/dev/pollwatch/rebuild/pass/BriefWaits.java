package dev.pollwatch.rebuild.pass;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.summary.StackCounts;
import dev.pollwatch.trace.StackTag;
import java.util.Map;
import java.util.TreeMap;

/** Where polls that were too short to be long ones made blocking calls, by window. */
public final class BriefWaits {
    private static final int VERSION = 1;

    private final TreeMap<Long, StackCounts> byWindow = new TreeMap<>();

    void add(long windowStartNs, StackTag stack, long waitNs) {
        of(windowStartNs).add(stack, false, waitNs);
    }

    public void addAll(BriefWaits other) {
        other.byWindow.forEach((startNs, stacks) -> of(startNs).addAll(stacks));
    }

    /** Returns the time in each stack for a window that has closed, and forgets up to it. */
    public Map<StackTag, Long> take(long windowStartNs) {
        Map<StackTag, Long> waits = of(windowStartNs).switchedNs();
        byWindow.headMap(windowStartNs, true).clear();
        return waits;
    }

    private StackCounts of(long windowStartNs) {
        return byWindow.computeIfAbsent(windowStartNs, unseen -> new StackCounts());
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.list(
                                byWindow.entrySet(),
                                (window, to) -> window.getValue().write(to.i64(window.getKey()))));
    }

    public void restore(WireReader in) {
        in.restorePart(
                BriefWaits.class,
                VERSION,
                version -> in.each(() -> byWindow.put(in.i64(), StackCounts.read(in))));
    }
}
