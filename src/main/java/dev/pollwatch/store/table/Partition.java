package dev.pollwatch.store.table;

import dev.pollwatch.base.io.HiveEscape;
import java.time.LocalDate;

/** A table's folder for one service and one hour of event time, in UTC. */
public record Partition(String service, long hoursSinceEpoch) {
    public static final long HOUR_NS = 3_600_000_000_000L;

    public static Partition of(String service, long wallNs) {
        return new Partition(service, Math.floorDiv(wallNs, HOUR_NS));
    }

    /** {@code service=…/date=…/hour=…}, with Hive's escaping. */
    public String path() {
        int hour = Math.floorMod(hoursSinceEpoch, 24);
        return "service="
                + HiveEscape.escape(service)
                + "/date="
                + LocalDate.ofEpochDay(Math.floorDiv(hoursSinceEpoch, 24))
                + (hour < 10 ? "/hour=0" : "/hour=")
                + hour;
    }
}
