package dev.pollwatch.support;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** Reads Parquet with a bare DuckDB, as a user without pollwatch would. */
public final class Duck {
    private Duck() {}

    /** A table of an output, to put after {@code FROM}. */
    public static String table(Path out, String name) {
        return "read_parquet('"
                + out.resolve(name)
                + "/service=*/date=*/hour=*/*.parquet', hive_partitioning = true, hive_types_autocast = false)";
    }

    /** Each row's values, joined by spaces. */
    public static List<String> rows(String sql) throws SQLException {
        List<String> rows = new ArrayList<>();
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                Statement statement = duck.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            while (result.next()) {
                StringJoiner row = new StringJoiner(" ");
                for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                    row.add(result.getString(column));
                }
                rows.add(row.toString());
            }
        }
        return rows;
    }
}
