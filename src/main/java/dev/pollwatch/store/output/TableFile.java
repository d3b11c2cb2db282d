package dev.pollwatch.store.output;

import dev.pollwatch.store.table.Partition;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

/** A finished Parquet file of a table, with the partition that its folders name. */
public record TableFile(FileStatus status, Partition partition) {
    /** Captures the service, date and hour at the end of a path. DuckDB applies it. */
    public static final String LAYOUT = "service=([^/]*)/date=(\\d{4}-\\d\\d-\\d\\d)/hour=(\\d\\d)/[^/]+$";

    /** A larger file is worth reading as it is, and is never merged. */
    private static final long SMALL_BYTES = 128L << 20;

    static boolean isFinished(FileStatus file) {
        String name = file.getPath().getName();
        return name.endsWith(".parquet") && !name.startsWith(".") && !name.startsWith("_");
    }

    /** The end of its path, from the service's folder on. */
    public String relativePath() {
        return relativePath(path().toUri().getPath());
    }

    /** The same for any path that ends so, such as that of a copy. */
    public static String relativePath(String path) {
        return path.substring(StringUtils.lastOrdinalIndexOf(path, "/", 4) + 1);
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
