package dev.pollwatch.query;

import dev.pollwatch.output.OutputFolder;
import dev.pollwatch.segment.Scope;
import dev.pollwatch.table.Table;
import dev.pollwatch.text.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.function.Consumer;
import org.apache.commons.io.file.PathUtils;

/**
 * An in-memory DuckDB with views over one scope of an output. A table's files are listed once, when
 * it is attached, so a command sees one state of it while {@code watch} goes on writing.
 */
public final class Database implements AutoCloseable {
    private final OutputFolder out;
    private final Scope scope;
    private final FileCache cache;
    private final Path spillFolder;
    private final Connection connection;

    private Database(OutputFolder out, Scope scope, Path cacheRoot)
            throws IOException, SQLException {
        this.out = out;
        this.scope = scope;
        this.cache = new FileCache(cacheRoot, out);
        this.spillFolder = Files.createTempDirectory("pollwatch-duckdb");
        Properties settings = new Properties();
        settings.setProperty("autoinstall_known_extensions", "false");
        settings.setProperty("autoload_known_extensions", "false");
        settings.setProperty("temp_directory", spillFolder.toString());
        // Not jdbc_stream_results: with it, the driver takes an error for the end of the rows.
        this.connection = DriverManager.getConnection("jdbc:duckdb:", settings);
    }

    /**
     * Opens a database with the macros and no tables. Remote files are kept under the cache root.
     */
    public static Database open(OutputFolder out, Scope scope, Path cacheRoot) throws IOException {
        out.requireReadable();
        try {
            Database database = new Database(out, scope, cacheRoot);
            database.execute("SET TimeZone = 'UTC'; SET parquet_metadata_cache = true");
            database.execute(Views.macros());
            return database;
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    public OutputFolder output() {
        return out;
    }

    public Scope scope() {
        return scope;
    }

    /** Defines the {@link Views} of some tables, over the files that are finished now. */
    public void attach(Table... tables) {
        for (Table table : tables) {
            List<TableFile> files =
                    TableFile.list(out, table).stream()
                            .filter(file -> ScopeFilter.mayMatch(table, file.partition(), scope))
                            .toList();
            List<Path> paths =
                    out.isLocal()
                            ? files.stream().map(TableFile::localPath).toList()
                            : cache.fetch(table, files);
            List<String> globs =
                    paths.stream().map(path -> Sql.escapeGlob(path.toString())).toList();
            execute(Views.raw(table, globs, ScopeFilter.condition(table, scope)));
            execute(Views.summed(table, Engine.DUCKDB));
        }
    }

    public void execute(String sql) {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /** Runs a query, and gives each row as a record whose components are named as its columns. */
    public <T extends Record> void forEach(
            Class<T> type, Consumer<T> action, String sql, Object... parameters) {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setObject(
                        i + 1,
                        parameters[i] instanceof List<?> texts
                                ? connection.createArrayOf("varchar", texts.toArray())
                                : parameters[i]);
            }
            try (ResultSet rows = statement.executeQuery()) {
                RecordReader<T> reader = new RecordReader<>(type, rows);
                while (rows.next()) {
                    action.accept(reader.read());
                }
            }
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    public <T extends Record> List<T> list(Class<T> type, String sql, Object... parameters) {
        List<T> rows = new ArrayList<>();
        forEach(type, rows::add, sql, parameters);
        return rows;
    }

    /** The only row of a query, such as one of aggregates. */
    public <T extends Record> T one(Class<T> type, String sql, Object... parameters) {
        return list(type, sql, parameters).get(0);
    }

    Connection connection() {
        return connection;
    }

    /** DuckDB's message without the excerpt of the query that follows it. */
    static String oneLine(SQLException e) {
        return String.valueOf(e.getMessage())
                .replaceFirst("(?s)^.*?pending query result\\s+Error: ", "")
                .replaceFirst("(?s)\\s+LINE \\d+:.*", "")
                .replaceAll("\\s*\\n\\s*", " ");
    }

    private static RuntimeException failure(SQLException e) {
        String message = oneLine(e);
        // An error that names a file is about a damaged or foreign one, not about the query.
        return message.contains(".parquet")
                ? new UsageException(message)
                : new IllegalStateException(message, e);
    }

    @Override
    public void close() throws IOException {
        try {
            connection.close();
        } catch (SQLException e) {
            throw failure(e);
        } finally {
            PathUtils.deleteDirectory(spillFolder);
        }
    }
}
