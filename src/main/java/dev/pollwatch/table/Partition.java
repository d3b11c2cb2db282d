package dev.pollwatch.table;

import dev.pollwatch.segment.HiveEscape;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** A table's folder for one service and one hour of event time, in UTC. */
public record Partition(String service, long hoursSinceEpoch) {
    public static final long HOUR_NS = 3_600_000_000_000L;

    private static final DateTimeFormatter FOLDERS =
            DateTimeFormatter.ofPattern("'date='uuuu-MM-dd'/hour='HH", Locale.ROOT)
                    .withZone(ZoneOffset.UTC);

    public static Partition of(String service, long wallNs) {
        return new Partition(service, Math.floorDiv(wallNs, HOUR_NS));
    }

    /** {@code service=…/date=…/hour=…}, with Hive's escaping. */
    public String path() {
        return "service="
                + HiveEscape.escape(service)
                + "/"
                + FOLDERS.format(Instant.ofEpochSecond(hoursSinceEpoch * 3600));
    }
}
