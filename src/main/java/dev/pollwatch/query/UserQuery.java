package dev.pollwatch.query;

import dev.pollwatch.table.Table;
import dev.pollwatch.text.UsageException;
import java.io.PrintWriter;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** SQL that a user wrote. Only the tables that it names are listed and, if remote, downloaded. */
public final class UserQuery {
    private final Database database;
    private final String sql;
    private final Set<Table> tables;

    public UserQuery(Database database, String sql) {
        if (sql.isBlank()) {
            throw new UsageException("the query is empty");
        }
        this.database = database;
        this.sql = sql;
        this.tables = namedTables(database, sql);
    }

    /** Prints the result of the last statement, and returns what a reader should know about it. */
    public List<String> print(ResultFormat format, PrintWriter out) {
        for (Table table : Table.values()) {
            if (tables.contains(table)) {
                database.attach(table);
            } else {
                attachColumnsOnly(table);
            }
        }
        List<String> notes = notes();
        try (Statement statement = database.connection().createStatement()) {
            if (statement.execute(sql)) {
                format.print(statement.getResultSet(), out);
            }
        } catch (SQLException e) {
            throw new UsageException(Database.oneLine(e));
        }
        return notes;
    }

    private List<String> notes() {
        if (!tables.contains(Table.POLLS) && !tables.contains(Table.SAMPLES)) {
            return List.of();
        }
        database.attach(Table.SEGMENTS);
        return NotableDetail.note(database).stream().toList();
    }

    /** Enough for {@code SHOW TABLES}. Reading it fails, where an empty view would mislead. */
    private void attachColumnsOnly(Table table) {
        String message = "name the table " + table.tableName() + " after FROM to read it";
        database.execute(Views.unreadable(table, message));
        database.execute(Views.summed(table, Engine.DUCKDB));
    }

    private record Parsed(String tree) {}

    private static Set<Table> namedTables(Database database, String sql) {
        // The parse tree tells the table `polls` from the column. Only a SELECT has one.
        String tree =
                database.one(
                                Parsed.class,
                                "SELECT json_serialize_sql(?::varchar)::varchar AS tree",
                                sql)
                        .tree();
        boolean parsed = tree.startsWith("{\"error\":false");
        Set<Table> tables = EnumSet.noneOf(Table.class);
        for (Table table : Table.values()) {
            String name =
                    "(?i)"
                            + (parsed ? "\"table_name\":\"" : "\\b")
                            + "(raw_)?"
                            + table.tableName()
                            + "\\b";
            if (Pattern.compile(name).matcher(parsed ? tree : sql).find()) {
                tables.add(table);
            }
        }
        return tables;
    }
}
