package dev.pollwatch.query;

import static java.util.stream.Collectors.joining;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.Json;
import dev.pollwatch.base.text.TextTable;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The ways to print a query's rows. */
public enum ResultFormat {
    TABLE,
    CSV,
    JSON;

    /** How many rows share the widths of their columns, and a check for a closed pipe. */
    private static final int BATCH_ROWS = 10_000;

    private static final Pattern FORMULA = Pattern.compile("\\s*[=+\\-@]");
    private static final Pattern NEEDS_QUOTES = Pattern.compile("[\",;\\n]|^$");

    void print(UserResult rows, PrintWriter out) throws SQLException {
        List<String> names = new ArrayList<>();
        for (int i = 1; i <= rows.row().getMetaData().getColumnCount(); i++) {
            names.add(rows.row().getMetaData().getColumnLabel(i));
        }
        switch (this) {
            case TABLE -> printTable(names, rows, out);
            case CSV -> printCsv(names, rows, out);
            case JSON -> printJson(names, rows, out);
        }
    }

    private static void printTable(List<String> names, UserResult rows, PrintWriter out) throws SQLException {
        Set<Integer> numeric = new HashSet<>();
        TextTable table = new TextTable(names, numeric);
        for (long done = 0; next(rows, done, out); done++) {
            List<@Nullable Object> row = values(rows.row());
            IntStream.range(0, row.size())
                    .filter(i -> row.get(i) instanceof Number)
                    .forEach(numeric::add);
            table.add(row.stream()
                    .map(value -> value == null ? "NULL" : text(value))
                    .toList());
            if ((done + 1) % BATCH_ROWS == 0) {
                table.print(out);
            }
        }
        table.print(out);
    }

    private static void printCsv(List<String> names, UserResult rows, PrintWriter out) throws SQLException {
        out.print(csvLine(names));
        for (long done = 0; next(rows, done, out); done++) {
            out.print(csvLine(values(rows.row())));
        }
    }

    private static void printJson(List<String> names, UserResult rows, PrintWriter out) throws SQLException {
        out.print("[");
        for (long done = 0; next(rows, done, out); done++) {
            List<@Nullable Object> row = values(rows.row());
            Map<String, @Nullable Object> object = new LinkedHashMap<>();
            for (int i = 0; i < names.size(); i++) {
                // Two columns may share a name, and two keys may not.
                String name = names.get(i);
                object.put(object.containsKey(name) ? name + ":" + (i + 1) : name, row.get(i));
            }
            out.print((done == 0 ? "\n" : ",\n") + Json.compact(object));
        }
        out.print("\n]\n");
    }

    /** Moves to the next row, unless the reader has gone, as {@code head} does. */
    private static boolean next(UserResult rows, long done, PrintWriter out) throws SQLException {
        return !(done % BATCH_ROWS == 0 && out.checkError()) && rows.next();
    }

    private static List<@Nullable Object> values(ResultSet rows) throws SQLException {
        ResultSetMetaData columns = rows.getMetaData();
        List<@Nullable Object> row = new ArrayList<>();
        for (int i = 1; i <= columns.getColumnCount(); i++) {
            // A java.sql.Timestamp would pass through this machine's time zone.
            boolean timestamp = columns.getColumnType(i) == java.sql.Types.TIMESTAMP;
            row.add(Values.plain(timestamp ? rows.getObject(i, LocalDateTime.class) : rows.getObject(i)));
        }
        return row;
    }

    private static String text(Object value) {
        if (value instanceof Double number && Double.isFinite(number)) {
            return BigDecimal.valueOf(number).toPlainString();
        }
        return value instanceof Map || value instanceof List ? Json.compact(value) : value.toString();
    }

    private static String csvLine(List<? extends @Nullable Object> values) {
        return values.stream().map(ResultFormat::csvField).collect(joining(",", "", "\n"));
    }

    private static String csvField(@Nullable Object value) {
        if (value == null) {
            return "";
        } else if (value instanceof Number) {
            return text(value);
        }
        String field =
                Arrays.stream(text(value).split("\n", -1)).map(Human::printable).collect(joining("\n"));
        // A spreadsheet would run it as a formula.
        if (FORMULA.matcher(field).lookingAt()) {
            field = "'" + field;
        }
        return NEEDS_QUOTES.matcher(field).find() ? '"' + field.replace("\"", "\"\"") + '"' : field;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
