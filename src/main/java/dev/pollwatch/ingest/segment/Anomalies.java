package dev.pollwatch.ingest.segment;

import dev.pollwatch.base.wire.Stored;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.TreeMap;

/** Counts of each {@link Anomaly}. */
@Stored
public final class Anomalies {

    private final Map<Anomaly, Long> counts = new EnumMap<>(Anomaly.class);

    public void add(Anomaly anomaly, long count) {
        if (count > 0) {
            counts.merge(anomaly, count, Long::sum);
        }
    }

    /** Returns whether there were any. */
    public boolean remove(Anomaly anomaly) {
        return counts.remove(anomaly) != null;
    }

    public Map<String, Long> byName() {
        Map<String, Long> byName = new TreeMap<>();
        counts.forEach((anomaly, count) -> byName.put(anomaly.toString(), count));
        return byName;
    }

    public void addAll(Anomalies other) {
        other.counts.forEach(this::add);
    }

    /** Those that occurred. */
    public Map<Anomaly, Long> counts() {
        return Collections.unmodifiableMap(counts);
    }
}
