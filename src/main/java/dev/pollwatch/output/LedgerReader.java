package dev.pollwatch.output;

import dev.pollwatch.discovery.Ledger;
import dev.pollwatch.io.HiveEscape;
import dev.pollwatch.io.Locations;
import dev.pollwatch.parquet.FlatColumnReader;
import dev.pollwatch.segment.ProcessId;
import dev.pollwatch.segment.SegmentKey;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.table.Table;
import dev.pollwatch.text.UsageException;
import dev.pollwatch.trace.TraceFacts;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.FileStatus;
import org.jspecify.annotations.Nullable;

/** Reads from {@code segments} what earlier runs have done. */
public final class LedgerReader {
    private static final Pattern SERVICE =
            Pattern.compile("(?s).*/service=([^/]*)/date=[^/]*/hour=[^/]*/[^/]*");

    private LedgerReader() {}

    /** Reads the files that were written at or after a time. */
    public static Ledger read(OutputFolder out, long writtenSinceMs) throws IOException {
        Ledger ledger = new Ledger();
        for (FileStatus file : out.files(Table.SEGMENTS)) {
            Matcher folders = SERVICE.matcher(file.getPath().getPath());
            if (file.getModificationTime() >= writtenSinceMs && folders.matches()) {
                byte[] bytes;
                try (InputStream in = Locations.open(file.getPath())) {
                    bytes = in.readAllBytes();
                }
                try {
                    add(
                            Objects.requireNonNull(HiveEscape.unescape(folders.group(1))),
                            new FlatColumnReader(Table.SEGMENTS, bytes),
                            ledger);
                } catch (IOException | RuntimeException e) {
                    throw new UsageException(
                            Locations.show(file.getPath())
                                    + ": not a whole file of the segments table, so what was read before is unknown ("
                                    + e
                                    + ")");
                }
            }
        }
        return ledger;
    }

    private static void add(String service, FlatColumnReader file, Ledger ledger)
            throws IOException {
        List<@Nullable String> hosts = file.texts("host");
        List<@Nullable String> boots = file.texts("boot_id");
        List<@Nullable String> keys = file.texts("key");
        List<@Nullable String> statuses = file.texts("status");
        List<@Nullable Long> indexes = file.numbers("segment_index");
        List<@Nullable Long> openings = file.numbers("opened_mono_ns");
        List<@Nullable Long> events = file.numbers("events");
        for (int row = 0; row < hosts.size(); row++) {
            ledger.add(
                    new ProcessId(
                            service,
                            Objects.requireNonNull(hosts.get(row)),
                            Objects.requireNonNull(boots.get(row))),
                    keys.get(row),
                    Objects.requireNonNullElse(indexes.get(row), SegmentKey.NONE),
                    Objects.requireNonNullElse(openings.get(row), TraceFacts.NO_TIME),
                    SegmentStatus.valueOf(
                            Objects.requireNonNull(statuses.get(row)).toUpperCase(Locale.ROOT)),
                    Objects.requireNonNullElse(events.get(row), 0L) > 0);
        }
    }
}
