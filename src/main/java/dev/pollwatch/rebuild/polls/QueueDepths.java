package dev.pollwatch.rebuild.polls;

import java.util.Objects;
import java.util.TreeMap;

/** A runtime's global queue over one round: each reading holds until the next. */
public final class QueueDepths {
    private final TreeMap<Long, Long> changes = new TreeMap<>();

    private QueueDepths() {}

    public static QueueDepths constant(long depth) {
        QueueDepths queue = new QueueDepths();
        queue.changes.put(Long.MIN_VALUE, depth);
        return queue;
    }

    /** Readings must come in order. */
    public void add(long timeNs, long depth) {
        if (depth != at(timeNs)) {
            changes.put(timeNs, depth);
        }
    }

    /** The latest reading at or before a time. */
    public long at(long timeNs) {
        return Objects.requireNonNull(changes.floorEntry(timeNs)).getValue();
    }
}
