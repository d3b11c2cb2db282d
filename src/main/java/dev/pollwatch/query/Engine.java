package dev.pollwatch.query;

import dev.pollwatch.store.table.ColumnType;
import java.util.Locale;

/** A query engine, with the ways in which its SQL differs from the others'. */
public enum Engine {
    ATHENA,
    TRINO,
    SPARK,
    DUCKDB;

    String quote(String name) {
        return this == SPARK ? "`" + name + "`" : "\"" + name + "\"";
    }

    /** A type as a table definition spells it. */
    String type(ColumnType type) {
        boolean hive = this == ATHENA || this == SPARK;
        return switch (type) {
            case INT32 -> hive ? "int" : "integer";
            case INT64 -> "bigint";
            case DOUBLE -> "double";
            case BOOLEAN -> "boolean";
            case TEXT -> hive ? "string" : "varchar";
            case TEXT_LIST ->
                String.format(hive ? "array<%s>" : this == TRINO ? "array(%s)" : "%s[]", type(type.itemType()));
            case TEXT_MAP, COUNT_MAP, FIGURE_MAP, HISTOGRAM ->
                String.format(hive ? "map<%s, %s>" : "map(%s, %s)", type(type.keyType()), type(type.itemType()));
        };
    }

    /** An aggregate that adds the histograms of a column. */
    String histogramSum(String column) {
        String add = "(a, b) -> map_zip_with(a, b, (bucket, x, y) -> coalesce(x, 0) + coalesce(y, 0))";
        return switch (this) {
            case ATHENA, TRINO ->
                "reduce(array_agg(%s), CAST(map() AS map(bigint, bigint)), %s, a -> a)".formatted(column, add);
            case SPARK -> "aggregate(collect_list(%s), CAST(map() AS map<bigint, bigint>), %s)".formatted(column, add);
            case DUCKDB -> "histogram_sum(" + column + ")";
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
