package dev.pollwatch.query;

import dev.pollwatch.base.io.Locations;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.store.output.HourFolder;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.output.SumFiles;
import dev.pollwatch.store.output.TableFile;
import dev.pollwatch.store.table.Rollup;
import dev.pollwatch.store.table.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.core.fs.Path;

/**
 * Brings the {@link SumFiles} of one service's day up to date: it makes those that are lacking, and deletes the rest.
 */
final class Summing {
    /** A host's or a route's sums then fill few row groups. */
    private static final int ROW_GROUP_ROWS = 32_768;

    private final OutputFolder out;
    private final Connection duckdb;
    private final java.nio.file.Path work;
    private final boolean dryRun;

    /** {@code work} is a folder for copies and drafts, which the caller removes. */
    Summing(OutputFolder out, Connection duckdb, java.nio.file.Path work, boolean dryRun) {
        this.out = out;
        this.duckdb = duckdb;
        this.work = work;
        this.dryRun = dryRun;
    }

    /** Sums a file that is about to replace some others, from their sums where they have them. */
    void beforeMerge(Table table, HourFolder hour, List<TableFile> replaced, String name, long sizeBytes)
            throws IOException, SQLException {
        for (Rollup rollup : table.additive() ? Rollup.byCompact(table) : List.<Rollup>of()) {
            HourFolder batch = new HourFolder(
                    hour.path(), hour.partition(), replaced, hour.sums(), List.of(), List.of(), List.of());
            write(
                    rollup,
                    rollup.grain(),
                    List.of(batch),
                    Locations.child(hour.path(), SumFiles.ofFile(rollup, name, sizeBytes)));
        }
    }

    /** Takes the day's settled hours, and returns how many files it has made, or would. */
    int update(Table table, List<HourFolder> day) throws IOException, SQLException {
        Set<String> wanted = new HashSet<>();
        int made = 0;
        List<HourFolder> filled =
                day.stream().filter(hour -> !hour.live().isEmpty()).toList();
        for (Rollup rollup : Rollup.byCompact(table)) {
            for (HourFolder hour : table.additive() ? filled : List.<HourFolder>of()) {
                for (TableFile file : hour.live()) {
                    HourFolder one = new HourFolder(
                            hour.path(), hour.partition(), List.of(file), Map.of(), List.of(), List.of(), List.of());
                    made += ensure(rollup, rollup.grain(), List.of(one), hour, SumFiles.ofFile(rollup, file), wanted);
                }
            }
            // The sums of a single file are as quick to read as a day's.
            if (filled.stream().mapToInt(hour -> hour.live().size()).sum() > 1) {
                String key = SumFiles.keys(filled).get(filled.size() - 1);
                for (Rollup.Grain grain : Rollup.Grain.OF_DAYS) {
                    made += ensure(
                            rollup,
                            grain,
                            filled,
                            filled.get(filled.size() - 1),
                            SumFiles.ofDay(rollup, grain, key),
                            wanted);
                }
            }
        }
        for (HourFolder hour : dryRun ? List.<HourFolder>of() : day) {
            Compaction.delete(hour.sums().values().stream()
                    .filter(file -> !wanted.contains(file.name()))
                    .map(TableFile::path)
                    .toList());
        }
        return made;
    }

    private int ensure(
            Rollup rollup, Rollup.Grain grain, List<HourFolder> of, HourFolder in, String name, Set<String> wanted)
            throws IOException, SQLException {
        wanted.add(name);
        if (in.sums().containsKey(name)) {
            return 0;
        } else if (!dryRun) {
            Path path = Locations.child(in.path(), name);
            write(rollup, grain, of, path);
            // The next grain is made of this one.
            in.sums().put(name, new TableFile(path.getFileSystem().getFileStatus(path), in.partition()));
        }
        return 1;
    }

    private void write(Rollup rollup, Rollup.Grain grain, List<HourFolder> hours, Path target)
            throws IOException, SQLException {
        // Windows stay apart in a step of one nanosecond, as they do in their own grain.
        long stepNs = Math.max(1, grain.ns);
        java.nio.file.Path draft = Files.createDirectories(work).resolve("draft.sums");
        try {
            draft(rollup, grain, SumChoice.of(rollup, List.of(hours), Scope.ALL, stepNs, file -> true), draft);
        } catch (SQLException damagedSums) {
            draft(rollup, grain, SumChoice.of(rollup, List.of(hours), Scope.ALL, stepNs, file -> false), draft);
        }
        Compaction.store(draft, target);
    }

    private void draft(Rollup rollup, Rollup.Grain grain, SumChoice from, java.nio.file.Path draft)
            throws IOException, SQLException {
        DuckDb.execute(duckdb, Views.rollup(rollup, globs(rollup, from.sums()), globs(rollup, from.rest()), Scope.ALL));
        DuckDb.execute(
                duckdb,
                "COPY (%s) TO %s (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE %s)"
                        .formatted(RollupSql.merge(rollup, grain), Sql.literal(draft.toString()), ROW_GROUP_ROWS));
    }

    private List<String> globs(Rollup rollup, List<TableFile> files) throws IOException {
        return new AttachedTable(rollup.table(), files, Compaction.local(out, rollup.table(), files, work)).globs();
    }
}
