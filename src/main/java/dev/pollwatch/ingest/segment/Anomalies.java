package dev.pollwatch.ingest.segment;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;

/** Counts of each {@link Anomaly}. */
public final class Anomalies {
    private static final int VERSION = 1;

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

    public void addAll(Anomalies other) {
        other.counts.forEach(this::add);
    }

    /** Those that occurred. */
    public Map<Anomaly, Long> counts() {
        return Collections.unmodifiableMap(counts);
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields ->
                        fields.list(
                                counts.entrySet(),
                                (count, to) -> to.name(count.getKey()).i64(count.getValue())));
    }

    public static Anomalies read(WireReader in) {
        return in.part(
                Anomalies.class,
                VERSION,
                version -> {
                    Anomalies anomalies = new Anomalies();
                    in.each(() -> anomalies.add(in.name(Anomaly.class), in.i64()));
                    return anomalies;
                });
    }
}
