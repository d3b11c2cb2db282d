package dev.pollwatch.output;

import dev.pollwatch.io.HiveEscape;
import dev.pollwatch.io.Locations;
import dev.pollwatch.table.Partition;
import dev.pollwatch.text.UsageException;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

/** A finished Parquet file of a table, with the partition that its folders name. */
public record TableFile(FileStatus status, String relativePath, Partition partition) {
    /** Captures the service, date and hour at the end of a path. DuckDB applies it too. */
    public static final String LAYOUT =
            "service=([^/]*)/date=(\\d{4}-\\d\\d-\\d\\d)/hour=(\\d\\d)/[^/]+$";

    private static final Pattern LAYOUT_PATTERN = Pattern.compile(LAYOUT);

    /** A larger file is worth reading as it is, and is never merged. */
    private static final long SMALL_BYTES = 128L << 20;

    static boolean isFinished(FileStatus file) {
        String name = file.getPath().getName();
        return name.endsWith(".parquet") && !name.startsWith(".") && !name.startsWith("_");
    }

    static TableFile of(FileStatus status) {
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

    static UsageException misplaced(FileStatus status) {
        return new UsageException(
                Locations.show(status.getPath())
                        + ": not in a service=/date=/hour= folder; move it out of the table");
    }

    public Path path() {
        return status.getPath();
    }

    public String name() {
        return path().getName();
    }

    public long sizeBytes() {
        return status.getLen();
    }

    public boolean isSmall() {
        return sizeBytes() < SMALL_BYTES;
    }
}
