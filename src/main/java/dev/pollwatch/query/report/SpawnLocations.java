package dev.pollwatch.query.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.query.Database;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The spawn locations that kept workers busiest, or had the longest polls. */
record SpawnLocations(List<Location> busiest, long total) {
    private static final int MAX_LOCATIONS = 100;

    record Location(
            String service,
            @Nullable String spawnLoc,
            long polls,
            long busyNs,
            @Nullable Long p50DurationNs,
            @Nullable Long p99DurationNs,
            @Nullable Long maxDurationNs,
            long measuredPolls,
            @Nullable Long p99DelayNs,
            @Nullable Long maxDelayNs) {
        /** As the flame graphs call it. */
        @JsonProperty
        String name() {
            return spawnLoc == null ? "(unknown location)" : ShortNames.location(spawnLoc);
        }
    }

    private record Total(long total) {}

    static SpawnLocations read(Database database) {
        database.execute("""
                CREATE TABLE locations AS
                SELECT service, spawn_loc, sum(polls) AS polls, sum(busy_ns) AS busy_ns,
                  max(max_duration_ns) AS max_duration_ns, sum(measured_polls) AS measured_polls,
                  max(max_delay_ns) AS max_delay_ns
                FROM raw_spawn_windows GROUP BY service, spawn_loc HAVING sum(polls) + sum(busy_ns) > 0""");
        String sql = """
                SELECT l.*, %s FROM locations l
                LEFT JOIN histograms h ON l.service = h.service AND l.spawn_loc IS NOT DISTINCT FROM h.spawn_loc
                QUALIFY row_number() OVER (ORDER BY busy_ns DESC) <= $1
                  OR row_number() OVER (ORDER BY max_duration_ns DESC) <= $1
                ORDER BY busy_ns DESC, l.service, l.spawn_loc""".formatted(Quantiles.COLUMNS);
        return new SpawnLocations(
                database.list(Location.class, sql, MAX_LOCATIONS),
                database.one(Total.class, "SELECT count(*) AS total FROM locations")
                        .total());
    }
}
