package dev.pollwatch.query.report;

import dev.pollwatch.output.PartitionFilter;
import dev.pollwatch.output.TableListing;
import dev.pollwatch.query.Database;
import dev.pollwatch.table.Partition;
import dev.pollwatch.table.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Where an output ends. Finding that lists the days of {@code segments}, and reads the last hours.
 *
 * @param newestNs null if the output is empty
 * @param services those with segments in its last week
 */
public record NewestData(String source, @Nullable Long newestNs, List<String> services) {
    private static final long WEEK_HOURS = 7 * 24;

    private record End(@Nullable Long endNs) {}

    /** What is dated after {@code nowNs} is passed over, so that one wrong clock hides no fleet. */
    public static NewestData read(Database database, long nowNs) throws IOException {
        long thisHour = Math.floorDiv(nowNs, Partition.HOUR_NS);
        PartitionFilter past =
                new PartitionFilter(service -> true, hour -> hour.hoursSinceEpoch() <= thisHour);
        NavigableMap<Long, List<TableListing.Day>> days = new TreeMap<>();
        for (TableListing.Day day : TableListing.days(database.output(), Table.SEGMENTS, past)) {
            days.computeIfAbsent(day.firstHour().hoursSinceEpoch(), unseen -> new ArrayList<>())
                    .add(day);
        }
        String source = database.output().toString();
        for (long firstHour : days.descendingKeySet()) {
            Long endNs = endOfDay(database, firstHour, Math.min(firstHour + 23, thisHour), nowNs);
            if (endNs != null) {
                return new NewestData(
                        source,
                        endNs,
                        days.tailMap(firstHour - WEEK_HOURS).values().stream()
                                .flatMap(List::stream)
                                .map(day -> day.firstHour().service())
                                .distinct()
                                .sorted()
                                .toList());
            }
        }
        return new NewestData(source, null, List.of());
    }

    private static @Nullable Long endOfDay(
            Database database, long firstHour, long lastHour, long nowNs) {
        for (long hour = lastHour; hour >= firstHour; hour--) {
            long wanted = hour;
            database.attach(
                    Table.SEGMENTS,
                    new PartitionFilter(service -> true, one -> one.hoursSinceEpoch() == wanted));
            Long endNs =
                    database.one(
                                    End.class,
                                    "SELECT max(end_ns) AS end_ns FROM segments WHERE start_ns <= ?",
                                    nowNs)
                            .endNs();
            if (endNs != null) {
                return endNs;
            }
        }
        return null;
    }
}
