package dev.pollwatch.output;

import dev.pollwatch.io.Locations;
import dev.pollwatch.io.Parallel;
import dev.pollwatch.ledger.Entries;
import dev.pollwatch.ledger.LedgerFiles;
import dev.pollwatch.parquet.FlatColumnReader;
import dev.pollwatch.segment.ProcessId;
import dev.pollwatch.segment.SegmentClock;
import dev.pollwatch.segment.SegmentKey;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.table.Partition;
import dev.pollwatch.table.Row;
import dev.pollwatch.table.Table;
import dev.pollwatch.text.UsageException;
import dev.pollwatch.trace.TraceFacts;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.flink.core.fs.Path;

/**
 * Builds the ledger from the {@code segments} table, for an output that has none: one of format 1,
 * or one whose ledger was removed.
 */
public final class LedgerImport {
    /** Its presence says that the ledger holds every row of the table. */
    private static final String BUILT = OutputFolder.LEDGER + "/built";

    private static final List<String> COLUMNS =
            List.of(
                    "host",
                    "boot_id",
                    "key",
                    "segment_index",
                    "status",
                    "problem",
                    "events",
                    "opened_mono_ns",
                    "clock_source",
                    "clock_offset_ns");

    private final OutputFolder out;
    private final Set<Path> imported = new HashSet<>();
    private boolean built;

    public LedgerImport(OutputFolder out) {
        this.out = out;
    }

    /** What a row of the segments table adds to the ledger. */
    public static void add(Row segment, Entries entries) {
        ProcessId process = segment.process();
        String key = (String) segment.get("key");
        long index =
                (Long) Objects.requireNonNullElse(segment.get("segment_index"), SegmentKey.NONE);
        if (segment.number("events") == 0) {
            String status = segment.text("status").toUpperCase(Locale.ROOT);
            entries.addOutcome(process, key, index, SegmentStatus.valueOf(status));
            return;
        }
        long openedNs =
                (Long)
                        Objects.requireNonNullElse(
                                segment.get("opened_mono_ns"), TraceFacts.NO_TIME);
        // A segment with no sync of its own has its process's clock, and says so as its problem.
        boolean synced =
                openedNs != TraceFacts.NO_TIME
                        && SegmentClock.Source.SYNC.toString().equals(segment.get("clock_source"))
                        && !SegmentClock.NO_SYNC.equals(segment.get("problem"));
        entries.addRead(
                process,
                key,
                index,
                openedNs,
                synced ? openedNs + segment.number("clock_offset_ns") : null);
    }

    /** Has the next run check the ledger against the table. */
    public static void distrust(OutputFolder out) throws IOException {
        Locations.delete(out.own(BUILT));
    }

    /**
     * Imports the table's files that it has not imported yet, unless the ledger is complete.
     * Returns whether this or an earlier call imported any.
     */
    public boolean catchUp() throws IOException {
        built = built || out.read(BUILT) != null;
        if (built) {
            return false;
        }
        Consumer<LeftOut> refuse =
                file -> {
                    throw unknown(file.toString());
                };
        LedgerFiles ledger = out.ledger();
        for (TableListing.Day day :
                TableListing.days(out, Table.SEGMENTS, PartitionFilter.ALL, refuse)) {
            for (HourFolder hour : TableListing.hours(day, PartitionFilter.ALL, refuse)) {
                List<Path> files =
                        hour.live().stream()
                                .map(TableFile::path)
                                .filter(file -> !imported.contains(file))
                                .toList();
                Entries entries = new Entries();
                Parallel.flatMap(files, file -> rows(file, day.firstHour()))
                        .forEach(row -> add(row, entries));
                ledger.add(entries);
                imported.addAll(files);
            }
        }
        return !imported.isEmpty();
    }

    /** Marks the ledger complete. Call it only when no commit of format 1 can be pending. */
    public void finish() throws IOException {
        if (!built) {
            // Release 0.1.0 would add rows that the ledger never heard of.
            out.prepareForWriting();
            out.write(BUILT, "");
            built = true;
            imported.clear();
        }
    }

    private static List<Row> rows(Path file, Partition partition) throws IOException {
        byte[] bytes;
        try (InputStream in = Locations.open(file)) {
            bytes = in.readAllBytes();
        }
        try {
            return new FlatColumnReader(bytes).rows(Table.SEGMENTS, partition, COLUMNS);
        } catch (IOException | RuntimeException e) {
            throw unknown(
                    Locations.show(file) + ": not a whole file of the segments table (" + e + ")");
        }
    }

    private static UsageException unknown(String why) {
        return new UsageException(
                why
                        + ", so what was read before is unknown; restore the file, or move it out of the table,"
                        + " after which the segments that it listed are read again and their rows stored twice");
    }
}
