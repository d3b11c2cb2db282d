package dev.pollwatch.store.output;

import dev.pollwatch.base.io.FileTree;
import dev.pollwatch.base.io.HiveEscape;
import dev.pollwatch.base.io.Locations;
import dev.pollwatch.base.io.Parallel;
import dev.pollwatch.store.table.Partition;
import dev.pollwatch.store.table.Table;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Lists a table level by level, and enters only the services, days and hours that are wanted. A file that cannot be
 * used goes to {@code leftOut}, which is called from several threads.
 */
public final class TableListing {
    private static final Pattern HOUR = Pattern.compile("hour=([01]\\d|2[0-3])");
    private static final Pattern LEVEL = Pattern.compile("(service|date|hour)=");

    private TableListing() {}

    /** One service's folder for one day, which begins with the partition {@code firstHour}. */
    public record Day(Path path, Partition firstHour) {
        private Partition at(int hour) {
            return new Partition(firstHour.service(), firstHour.hoursSinceEpoch() + hour);
        }

        private Stream<Partition> hours() {
            return IntStream.range(0, 24).mapToObj(this::at);
        }

        /** Null unless the folder is one of this day's hours. */
        private @Nullable Partition partitionOf(Path folder) {
            Matcher hour = HOUR.matcher(folder.getName());
            return hour.matches() && folder.depth() == path.depth() + 1 ? at(Integer.parseInt(hour.group(1))) : null;
        }
    }

    /** The files that hold each row of the wanted partitions once, in the order of their paths. */
    public static List<TableFile> files(
            OutputFolder out, Table table, PartitionFilter filter, Consumer<LeftOut> leftOut) {
        return hours(out, table, filter, leftOut).stream()
                .flatMap(List::stream)
                .flatMap(hour -> hour.live().stream())
                .toList();
    }

    /** The wanted hours of each service and day. */
    public static List<List<HourFolder>> hours(
            OutputFolder out, Table table, PartitionFilter filter, Consumer<LeftOut> leftOut) {
        try {
            return Parallel.map(days(out, table, filter, leftOut), day -> hours(day, filter, leftOut));
        } catch (IOException e) {
            throw Locations.unusable(out.folder(table), e);
        }
    }

    /** The days that have a wanted hour. */
    public static List<Day> days(OutputFolder out, Table table, PartitionFilter filter, Consumer<LeftOut> leftOut) {
        try {
            return Parallel.flatMap(sorted(out.folder(table)), service -> days(service, filter, leftOut));
        } catch (IOException e) {
            throw Locations.unusable(out.folder(table), e);
        }
    }

    public static List<HourFolder> hours(Day day, PartitionFilter filter, Consumer<LeftOut> leftOut)
            throws IOException {
        List<HourFolder> hours;
        try {
            hours = !Locations.isLocal(day.path) && day.hours().allMatch(filter::test)
                    ? allHours(day, leftOut)
                    : eachHour(day, filter, leftOut);
        } catch (FileNotFoundException e) {
            // A compaction came between the listing and a footer. Single hours are retried.
            hours = eachHour(day, filter, leftOut);
        }
        hours.forEach(hour -> hour.leftOut().forEach(leftOut));
        return hours;
    }

    private static List<Day> days(FileStatus folder, PartitionFilter filter, Consumer<LeftOut> leftOut)
            throws IOException {
        String escaped = valueOf(folder, "service=");
        String service = escaped == null ? null : HiveEscape.unescape(escaped);
        List<Day> days = new ArrayList<>();
        if (service == null) {
            reportStrays(folder, null, leftOut);
        } else if (filter.services().test(service)) {
            for (FileStatus entry : sorted(folder.getPath())) {
                LocalDate date = dateOf(entry);
                if (date == null) {
                    reportStrays(entry, service, leftOut);
                } else {
                    days.add(new Day(entry.getPath(), new Partition(service, date.toEpochDay() * 24)));
                }
            }
        }
        days.removeIf(day -> day.hours().noneMatch(filter::test));
        return days;
    }

    private static List<HourFolder> eachHour(Day day, PartitionFilter filter, Consumer<LeftOut> leftOut)
            throws IOException {
        List<HourFolder> hours = new ArrayList<>();
        for (FileStatus entry : sorted(day.path)) {
            Partition partition = entry.isDir() ? day.partitionOf(entry.getPath()) : null;
            if (partition == null) {
                reportStrays(entry, day.firstHour.service(), leftOut);
            } else if (filter.test(partition)) {
                hours.add(HourFolder.list(entry.getPath(), partition));
            }
        }
        return hours;
    }

    /** One flat listing, in place of one for each hour. */
    private static List<HourFolder> allHours(Day day, Consumer<LeftOut> leftOut) throws IOException {
        Map<Path, List<FileStatus>> byFolder = new TreeMap<>(Comparator.comparing(Path::getPath));
        FileTree.walk(
                day.path,
                file -> byFolder.computeIfAbsent(file.getPath().getParent(), hour -> new ArrayList<>())
                        .add(file));
        List<HourFolder> hours = new ArrayList<>();
        for (Map.Entry<Path, List<FileStatus>> folder : byFolder.entrySet()) {
            Partition partition = day.partitionOf(folder.getKey());
            if (partition != null) {
                hours.add(HourFolder.of(folder.getKey(), partition, folder.getValue()));
            } else {
                for (FileStatus file : folder.getValue()) {
                    reportStrays(file, day.firstHour.service(), leftOut);
                }
            }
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
            return date == null || !date.matches("\\d{4}-.*") ? null : LocalDate.parse(date);
        } catch (DateTimeParseException e) {
            return null;
        }
    }

    /** Rows outside the layout, or behind a broken link, would be left out without a word. */
    static void reportStrays(FileStatus entry, @Nullable String service, Consumer<LeftOut> leftOut) throws IOException {
        Path path = entry.getPath();
        if (entry.isDir()) {
            for (FileStatus child : FileTree.children(path)) {
                reportStrays(child, service, leftOut);
            }
        } else if (TableFile.isFinished(entry)) {
            leftOut.accept(new LeftOut(Locations.show(path), service, "not in a service=/date=/hour= folder"));
        } else if (Locations.isLocal(path) && LEVEL.matcher(path.getName()).lookingAt() && entry.getLen() == 0) {
            leftOut.accept(new LeftOut(Locations.show(path), service, "cannot be opened as a folder"));
        }
    }
}
