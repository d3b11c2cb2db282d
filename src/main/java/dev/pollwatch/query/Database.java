package dev.pollwatch.query;

import dev.pollwatch.base.text.RecordType;
import dev.pollwatch.base.text.UsageException;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.store.output.LeftOut;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.output.PartitionFilter;
import dev.pollwatch.store.output.TableFile;
import dev.pollwatch.store.output.TableListing;
import dev.pollwatch.store.table.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.io.function.IOFunction;
import org.jspecify.annotations.Nullable;

/**
 * An in-memory DuckDB with views over one scope of an output. A table's files are listed once, when it is attached, so
 * a command sees one state of it while {@code watch} goes on writing. If {@code compact} replaces some of them, the
 * statement that misses them is run again on their replacements. One that fails on damaged files is run again without
 * them, and whoever shows an answer must show {@link #leftOut} with it.
 */
public final class Database implements AutoCloseable {
    public static final long DEFAULT_CACHE_BYTES = 10L << 30;

    private static final int MOST_TRIES = 10;

    private final OutputFolder out;
    private final Scope scope;
    private final FileCache cache;
    private final Path cacheRoot;
    private final long cacheBytes;
    private final Path spillFolder;
    private final Connection connection;
    private final Map<Table, AttachedTable> attached = new EnumMap<>(Table.class);
    private Map<String, LeftOut> leftOut = new ConcurrentSkipListMap<>();
    private Cancellation cancellation = new Cancellation();
    private @Nullable String memoryLimit;

    /** Whether tables are attached as they are stored, and not as {@link ShownColumns}. */
    boolean asStored;

    /** Work that can be repeated, since a failure leaves nothing behind. */
    interface Attempt<T> {
        T run() throws SQLException;
    }

    private Database(OutputFolder out, Scope scope, Path cacheRoot, long cacheBytes) throws IOException, SQLException {
        this.out = out;
        this.scope = scope;
        this.spillFolder = Files.createTempDirectory("pollwatch-duckdb");
        this.cache = new FileCache(out.isLocal() ? spillFolder : cacheRoot, out, this::leaveOut);
        this.cacheRoot = cacheRoot;
        this.cacheBytes = cacheBytes;
        this.connection = DuckDb.connect(spillFolder);
    }

    /** Opens a database with the macros and no tables. Remote files are kept under the cache root. */
    public static Database open(OutputFolder out, Scope scope, Path cacheRoot) throws IOException {
        return open(out, scope, cacheRoot, DEFAULT_CACHE_BYTES);
    }

    /** The same, with the size that the cache is cut down to when the database is closed. */
    public static Database open(OutputFolder out, Scope scope, Path cacheRoot, long cacheBytes) throws IOException {
        out.requireReadable();
        try {
            Database database = new Database(out, scope, cacheRoot, cacheBytes);
            database.execute("SET parquet_metadata_cache = true");
            database.execute(Views.macros());
            return database;
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /**
     * Opens another scope of the same output, with the same memory limit and the same files left out. Cancelling either
     * database cancels both.
     */
    public Database reopen(Scope other) throws IOException {
        Database database = open(out, other, cacheRoot, cacheBytes);
        if (memoryLimit != null) {
            database.limitMemory(memoryLimit);
        }
        database.cancellation = cancellation;
        database.leftOut = leftOut;
        return database;
    }

    /**
     * Does work of several statements, and does it anew if a file was left out on the way. So the first part of an
     * answer knows of what its last part met, and counts none of its rows.
     */
    public <T> T answer(IOFunction<Database, T> work) throws IOException {
        int known = leftOut.size();
        T answer = work.apply(this);
        if (leftOut.size() == known) {
            return answer;
        }
        try (Database again = reopen(scope)) {
            return again.answer(work);
        }
    }

    /** The files that the statements so far had to do without, in the order of their names. */
    public List<LeftOut> leftOut() {
        return List.copyOf(leftOut.values());
    }

    /**
     * Whether the scope's services may lack rows for that. A stray file outside every service's folder is not held
     * against one that is asked for by name.
     */
    public boolean lacksRows() {
        return leftOut.values().stream()
                .anyMatch(file -> file.service() != null || scope.services().isEmpty());
    }

    private void leaveOut(LeftOut file) {
        leftOut.putIfAbsent(file.file(), file);
    }

    /** The scope's days of a table. */
    public List<TableListing.Day> days(Table table) {
        return TableListing.days(out, table, ScopeFilter.partitions(table, scope), this::leaveOut);
    }

    /** Makes DuckDB spill to disk beyond a size such as {@code 1GB}. */
    public void limitMemory(String size) {
        execute("SET memory_limit = " + Sql.literal(size));
        memoryLimit = size;
    }

    /** Makes the running statement fail, and all later ones. Any thread may call it. */
    public void cancel() {
        cancellation.cancel();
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
            attach(table, PartitionFilter.ALL);
        }
    }

    void attachOnce(Table table) {
        if (!attached.containsKey(table)) {
            attach(table);
        }
    }

    /** The same for only some of the scope's partitions. */
    public void attach(Table table, PartitionFilter filter) {
        List<TableFile> files = TableListing.files(
                out, table, ScopeFilter.partitions(table, scope).and(filter), this::leaveOut);
        attached.put(
                table, out.isLocal() ? AttachedTable.inPlace(table, files) : AttachedTable.copied(table, files, cache));
        dropLeftOut();
        try {
            retrying(() -> {
                attached.put(table, Objects.requireNonNull(attached.get(table)).overlapping(scope, connection));
                return defineViews(table);
            });
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /**
     * The rows in those row groups of an attached table that may hold the scope's hosts, or 0 if it names none. Until a
     * compaction orders them by host, that is nearly all.
     */
    public long rowsAroundHosts(Table table) {
        if (scope.hosts().isEmpty()
                || Objects.requireNonNull(attached.get(table)).paths().isEmpty()) {
            return 0;
        }
        String sql = """
                SELECT coalesce(sum(row_group_num_rows), 0) AS total FROM parquet_metadata(?)
                WHERE path_in_schema = 'host'
                  AND EXISTS (FROM unnest(?) AS _(host) WHERE host BETWEEN stats_min_value AND stats_max_value)""";
        Attempt<Long> count = () -> {
            List<String> globs = Objects.requireNonNull(attached.get(table)).globs();
            try (ResultSet rows = query(sql, globs, List.copyOf(scope.hosts()))) {
                rows.next();
                return rows.getLong(1);
            }
        };
        try {
            return retrying(count);
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /** Leaves a table's views to the caller. */
    void detach(Table table) {
        attached.remove(table);
    }

    /** Runs statements, all or none. */
    public void execute(String sql) {
        try {
            retrying(() -> transaction(sql));
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /** Runs a query, and gives each row as a record whose components are named as its columns. */
    public <T extends Record> void forEach(Class<T> type, Consumer<T> action, String sql, Object... parameters) {
        try (ResultSet rows = retrying(() -> query(sql, parameters))) {

            while (rows.next()) {
                action.accept(RecordType.make(type, column -> Values.plain(rows.getObject(column))));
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

    Path spillFolder() {
        return spillFolder;
    }

    /** Repeats an attempt that failed on files that are damaged, replaced, or out of the cache. */
    <T> T retrying(Attempt<T> attempt) throws SQLException {
        int losses = 0;
        for (boolean first = true; ; first = false) {
            try {
                if (!first) {
                    dropLeftOut();
                    for (Table table : attached.keySet()) {
                        defineViews(table);
                    }
                }
                return attempt.run();
            } catch (SQLException e) {
                if (hasLostFiles() || !leaveOutDamage(e)) {
                    if (++losses == MOST_TRIES || !hasLostFiles()) {
                        throw e;
                    }
                    reattach();
                }
            }
        }
    }

    private boolean hasLostFiles() {
        return attached.values().stream().anyMatch(AttachedTable::hasLostFiles);
    }

    /** Returns whether there are damaged files that could explain a failure. */
    boolean leaveOutDamage(SQLException failure) throws SQLException {
        List<List<Path>> smallestFirst = attached.values().stream()
                .sorted(Comparator.comparingLong(AttachedTable::sizeBytes))
                .map(AttachedTable::paths)
                .toList();
        Map<Path, String> damaged = DamageSearch.after(failure, smallestFirst, connection, cancellation);
        for (AttachedTable one : attached.values()) {
            for (Path path : one.paths()) {
                String problem = damaged.get(path);
                if (problem != null) {
                    leaveOut(LeftOut.of(out, one.table(), path.toString(), problem));
                }
            }
        }
        return !damaged.isEmpty();
    }

    private void dropLeftOut() {
        if (!leftOut.isEmpty()) {
            attached.replaceAll((table, all) ->
                    all.without(path -> leftOut.containsKey(LeftOut.nameOf(out, table, path.toString()))));
        }
    }

    /** All tables, since a compaction that has reached one will reach the others. */
    private void reattach() {
        attached.replaceAll((table, old) ->
                out.isLocal() ? old.safeFromCompaction(cache) : AttachedTable.copied(table, old.files(), cache));
    }

    private boolean defineViews(Table table) throws SQLException {
        return transaction(Objects.requireNonNull(attached.get(table)).views(scope, asStored));
    }

    private boolean transaction(String sql) throws SQLException {
        connection.setAutoCommit(false);
        try (Statement statement = connection.createStatement()) {
            return cancellation.run(statement, () -> statement.execute(sql));
        } catch (SQLException e) {
            connection.rollback();
            throw e;
        } finally {
            // Commits, unless it was rolled back.
            connection.setAutoCommit(true);
        }
    }

    private ResultSet query(String sql, Object... parameters) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        statement.closeOnCompletion();
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(
                    i + 1,
                    parameters[i] instanceof List<?> texts
                            ? connection.createArrayOf("varchar", texts.toArray())
                            : parameters[i]);
        }
        return cancellation.run(statement, statement::executeQuery);
    }

    private static RuntimeException failure(SQLException e) {
        String message = DuckDb.oneLine(e);
        // An error that names a file is about a damaged or foreign one, not about the query.
        return message.contains(".parquet") ? new UsageException(message) : new IllegalStateException(message, e);
    }

    @Override
    public void close() throws IOException {
        try {
            connection.close();
            cache.trimTo(cacheBytes);
        } catch (SQLException e) {
            throw failure(e);
        } finally {
            PathUtils.deleteDirectory(spillFolder);
        }
    }
}
