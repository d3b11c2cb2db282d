package dev.pollwatch.query;

import dev.pollwatch.io.HiveEscape;
import dev.pollwatch.io.Locations;
import dev.pollwatch.output.OutputFolder;
import dev.pollwatch.table.Partition;
import dev.pollwatch.table.Table;
import dev.pollwatch.text.UsageException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.FileStatus;

/** A finished Parquet file of a table, with the partition that its folders name. */
record TableFile(FileStatus status, String relativePath, Partition partition) {
    /** Captures the service, date and hour at the end of a path. DuckDB applies it too. */
    static final String LAYOUT = "service=([^/]*)/date=(\\d{4}-\\d\\d-\\d\\d)/hour=(\\d\\d)/[^/]+$";

    private static final Pattern LAYOUT_PATTERN = Pattern.compile(LAYOUT);

    static List<TableFile> list(OutputFolder out, Table table) {
        try {
            return out.files(table).stream()
                    .map(TableFile::of)
                    .sorted(Comparator.comparing(TableFile::relativePath))
                    .toList();
        } catch (IOException e) {
            throw Locations.unusable(out.folder(table), e);
        }
    }

    private static TableFile of(FileStatus status) {
        Matcher folders = LAYOUT_PATTERN.matcher(status.getPath().toUri().getPath());
        String service = folders.find() ? HiveEscape.unescape(folders.group(1)) : null;
        if (service == null) {
            throw misplaced(status);
        }
        try {
            long hours =
                    LocalDate.parse(folders.group(2)).toEpochDay() * 24
                            + Integer.parseInt(folders.group(3));
            return new TableFile(status, folders.group(), new Partition(service, hours));
        } catch (DateTimeException e) {
            throw misplaced(status);
        }
    }

    private static UsageException misplaced(FileStatus status) {
        return new UsageException(
                Locations.show(status.getPath())
                        + ": not in a service=/date=/hour= folder; move it out of the table");
    }

    Path localPath() {
        return Locations.toLocal(status.getPath());
    }
}
