package dev.pollwatch.store.table;

/** One column of a {@link Table}. */
public record Column(String name, ColumnType type, boolean nullable, Merge merge, String description) {

    /** How a reader combines the rows of an additive table that share a key. */
    public enum Merge {
        /** The column is part of the key, or its table is not additive. */
        KEY,
        /** Add the values; for a histogram, add the counts of each bucket. */
        SUM,
        MAX,
        MIN
    }

    static Column column(String name, ColumnType type, String description) {
        return new Column(name, type, false, Merge.KEY, description);
    }

    static Column sum(String name, String description) {
        return column(name, ColumnType.INT64, description).merged(Merge.SUM);
    }

    static Column max(String name, String description) {
        return column(name, ColumnType.INT64, description).merged(Merge.MAX).orNull();
    }

    Column orNull() {
        return new Column(name, type, true, merge, description);
    }

    Column merged(Merge how) {
        return new Column(name, type, nullable, how, description);
    }
}
