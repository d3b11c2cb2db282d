package dev.pollwatch.output;

import dev.pollwatch.io.FileTree;
import dev.pollwatch.io.HiveEscape;
import dev.pollwatch.io.Locations;
import dev.pollwatch.io.Parallel;
import dev.pollwatch.table.Partition;
import dev.pollwatch.table.Table;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/** Lists a table level by level, and enters only the services, days and hours that are wanted. */
public final class TableListing {
    private TableListing() {}

    /** One service's folder for one day, which begins with the partition {@code firstHour}. */
    public record Day(Path path, Partition firstHour) {
        private boolean has(int hour, PartitionFilter filter) {
            return filter.test(
                    new Partition(firstHour.service(), firstHour.hoursSinceEpoch() + hour));
        }
    }

    /** The files that hold each row of the wanted partitions once, in the order of their paths. */
    public static List<TableFile> files(OutputFolder out, Table table, PartitionFilter filter) {
        try {
            return Parallel.flatMap(days(out, table, filter), day -> hours(day, filter)).stream()
                    .flatMap(hour -> hour.live().stream())
                    .sorted(Comparator.comparing(TableFile::relativePath))
                    .toList();
        } catch (IOException e) {
            throw Locations.unusable(out.folder(table), e);
        }
    }

    /** The days that have a wanted hour. */
    public static List<Day> days(OutputFolder out, Table table, PartitionFilter filter) {
        try {
            return Parallel.flatMap(sorted(out.folder(table)), service -> days(service, filter));
        } catch (IOException e) {
            throw Locations.unusable(out.folder(table), e);
        }
    }

    public static List<HourFolder> hours(Day day, PartitionFilter filter) throws IOException {
        if (!Locations.isLocal(day.path)
                && IntStream.range(0, 24).allMatch(hour -> day.has(hour, filter))) {
            try {
                return allHours(day);
            } catch (FileNotFoundException e) {
                // A compaction came between the listing and a footer. Single hours are retried.
                return eachHour(day, filter);
            }
        }
        return eachHour(day, filter);
    }

    private static List<Day> days(FileStatus folder, PartitionFilter filter) throws IOException {
        String escaped = valueOf(folder, "service=");
        String service = escaped == null ? null : HiveEscape.unescape(escaped);
        List<Day> days = new ArrayList<>();
        if (service == null) {
            requireNoTableFiles(folder);
        } else if (filter.services().test(service)) {
            for (FileStatus entry : sorted(folder.getPath())) {
                LocalDate date = dateOf(entry);
                if (date == null) {
                    requireNoTableFiles(entry);
                } else {
                    days.add(
                            new Day(
                                    entry.getPath(),
                                    new Partition(service, date.toEpochDay() * 24)));
                }
            }
        }
        days.removeIf(day -> IntStream.range(0, 24).noneMatch(hour -> day.has(hour, filter)));
        return days;
    }

    private static List<HourFolder> eachHour(Day day, PartitionFilter filter) throws IOException {
        List<HourFolder> hours = new ArrayList<>();
        for (FileStatus entry : sorted(day.path)) {
            String hour = valueOf(entry, "hour=");
            if (hour == null || !hour.matches("\\d\\d")) {
                requireNoTableFiles(entry);
            } else if (day.has(Integer.parseInt(hour), filter)) {
                hours.add(HourFolder.list(entry.getPath()));
            }
        }
        return hours;
    }

    /** One flat listing, in place of one for each hour. */
    private static List<HourFolder> allHours(Day day) throws IOException {
        Map<Path, List<FileStatus>> byHour = new LinkedHashMap<>();
        FileTree.walk(
                day.path,
                file ->
                        byHour.computeIfAbsent(
                                        file.getPath().getParent(), hour -> new ArrayList<>())
                                .add(file));
        List<HourFolder> hours = new ArrayList<>();
        for (Map.Entry<Path, List<FileStatus>> hour : byHour.entrySet()) {
            hours.add(HourFolder.of(hour.getKey(), hour.getValue()));
        }
        return hours;
    }

    private static List<FileStatus> sorted(Path folder) throws IOException {
        return FileTree.children(folder).stream()
                .sorted(Comparator.comparing(entry -> entry.getPath().getName()))
                .toList();
    }

    private static @Nullable String valueOf(FileStatus entry, String key) {
        String name = entry.getPath().getName();
        return name.startsWith(key) && entry.isDir() ? name.substring(key.length()) : null;
    }

    private static @Nullable LocalDate dateOf(FileStatus entry) {
        String date = valueOf(entry, "date=");
        try {
            return date == null ? null : LocalDate.parse(date);
        } catch (DateTimeParseException e) {
            return null;
        }
    }

    /** Rows outside the layout would be left out without a word. */
    private static void requireNoTableFiles(FileStatus entry) throws IOException {
        if (entry.isDir()) {
            for (FileStatus child : FileTree.children(entry.getPath())) {
                requireNoTableFiles(child);
            }
        } else if (TableFile.isFinished(entry)) {
            throw TableFile.misplaced(entry);
        }
    }
}
