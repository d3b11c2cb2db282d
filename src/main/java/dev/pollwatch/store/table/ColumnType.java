package dev.pollwatch.store.table;

/** The types that Athena, Trino, Spark and DuckDB all read. */
public enum ColumnType {
    /** An {@link Integer}. */
    INT32,
    /** A {@link Long}. */
    INT64,
    /** A {@link Number}. */
    DOUBLE,
    /** A {@link Boolean}. */
    BOOLEAN,
    /** A {@link String}. */
    TEXT,
    /** A {@code List<String>}. */
    TEXT_LIST,
    /** A {@code Map<String, String>}. */
    TEXT_MAP,
    /** A {@code Map<String, Long>}. */
    COUNT_MAP,
    /** A {@code Map<String, Number>}. */
    FIGURE_MAP,
    /** A {@code Map<Long, Long>} from the middle of a bucket, in nanoseconds, to its count. */
    HISTOGRAM;

    /** Whether it is a list or a map. */
    public boolean isNested() {
        return compareTo(TEXT_LIST) >= 0;
    }

    /** The type of a map's keys. */
    public ColumnType keyType() {
        return this == HISTOGRAM ? INT64 : TEXT;
    }

    /** The type of a list's items, or of a map's values. */
    public ColumnType itemType() {
        return this == FIGURE_MAP ? DOUBLE : this == HISTOGRAM || this == COUNT_MAP ? INT64 : TEXT;
    }
}
