package dev.pollwatch.query;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static dev.pollwatch.query.SyntheticOutput.START_NS;
import static dev.pollwatch.query.SyntheticOutput.WINDOW_NS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.io.Locations;
import dev.pollwatch.base.text.Json;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.page.Charts;
import dev.pollwatch.query.page.Graph;
import dev.pollwatch.query.page.HeatMap;
import dev.pollwatch.query.page.PageHead;
import dev.pollwatch.query.page.RoutePage;
import dev.pollwatch.query.report.Report;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.output.SumFiles;
import dev.pollwatch.store.table.Partition;
import dev.pollwatch.store.table.Rollup;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Part;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Duck;
import dev.pollwatch.support.RemoteDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.apache.flink.core.fs.FileStatus;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sums are only a faster way to the figures of the tables themselves. */
@Tag("slow")
class SumsTest {
    private static final long HOUR_NS = Partition.HOUR_NS;

    /** Windows of seven seconds straddle minutes and hours. */
    private static final long ODD_WINDOW_NS = 7_000 * MS;

    @TempDir
    Path folder;

    @TempDir
    Path cache;

    @Test
    void theJobsSumsAndThoseOfCompactGiveTheFiguresOfTheTables() throws IOException {
        writeThreeDays();
        List<Scope> scopes = List.of(
                Scope.ALL,
                Scope.ALL.during(START_NS + HOUR_NS, START_NS + 30 * HOUR_NS),
                Scope.ALL.during(START_NS + 61_500 * MS, START_NS + 25 * HOUR_NS + 300_000 * MS),
                Scope.ALL.withHosts(List.of("h3")).withRoutes(List.of("/a")));
        assertThat(sums()).anyMatch(file -> file.getFileName().toString().startsWith("_routes."));
        List<String> byJob = figures(folder, scopes);
        for (Path file : sums()) {
            Files.delete(file);
        }
        List<String> ofTables = figures(folder, scopes);

        assertThat(CliRun.ok("compact", folder).out()).contains("files of sums");

        assertThat(byJob).isEqualTo(ofTables);
        assertThat(figures(folder, scopes)).isEqualTo(ofTables);
        assertThat(figures(RemoteDisk.uri(folder), scopes.subList(1, 2))).isEqualTo(ofTables.subList(1, 2));
        assertThat(CliRun.ok("compact", folder).out()).isEqualTo("Nothing to merge.\n");
    }

    @Test
    void aBackfillStoresSumsThatAreRead() throws IOException {
        CliRun.ok("backfill", "testdata/fleet", "--out", folder, "--window", "1s");
        List<String> figures = figures(folder, List.of(Scope.ALL, Scope.ALL.withHosts(List.of("web-3"))));
        try (Database database = Database.open(new OutputFolder(folder.toString()), Scope.ALL, cache)) {
            database.attach(Rollup.POLLS);
            assertThat(database.hasRows("sum_polls WHERE \"rows\" > 1")).isTrue();
        }

        for (Path file : sums()) {
            Files.delete(file);
        }

        assertThat(figures(folder, List.of(Scope.ALL, Scope.ALL.withHosts(List.of("web-3")))))
                .isEqualTo(figures);
    }

    @ParameterizedTest
    @ValueSource(strings = {"format-1/output-at-savepoint", "format-2/output-at-savepoint"})
    void anOutputOfAnEarlierReleaseHasTheSameFiguresAfterCompact(String stored) throws Exception {
        PathUtils.copyDirectory(Path.of("testdata", stored), folder);
        List<String> before = figures(folder, List.of(Scope.ALL));

        try (Compaction compaction = new Compaction(
                new OutputFolder(folder.toString()),
                Scope.ALL,
                Instant.parse("2200-01-01T00:00:00Z"),
                false,
                () -> 0L)) {
            for (Table table : Table.values()) {
                assertThat(compaction.compact(table).problems()).isEmpty();
            }
        }

        assertThat(sums()).anyMatch(file -> file.getFileName().toString().startsWith("_polls."));
        assertThat(figures(folder, List.of(Scope.ALL))).isEqualTo(before);
    }

    @Test
    void aDaysSumsServeInPlaceOfItsFilesUntilThoseChange() throws IOException {
        addPolls(0, 100);
        addPolls(360, 20);
        CliRun.ok("compact", folder);
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(one -> one.toString().matches(".*hour=10/.*parquet"))
                    .toList()) {
                Files.write(file, new byte[(int) Files.size(file)]);
            }
        }
        assertThat(polls()).isEqualTo(120);

        addPolls(361, 3);
        assertThat(polls()).isEqualTo(123);

        PathUtils.deleteDirectory(folder.resolve("spawn_windows/service=shop/date=2026-01-05/hour=10"));
        assertThat(polls()).isEqualTo(23);
    }

    @Test
    void damagedSumsCostNoRowAndSumsOfFilesThatAreGoneAreDeleted() throws IOException {
        addPolls(0, 100);
        addPolls(360, 20);
        CliRun.ok("compact", folder);
        for (Path file : sums()) {
            Files.writeString(file, "PAR1");
        }
        assertThat(polls()).isEqualTo(120);

        addPolls(361, 3);
        CliRun.ok("compact", folder);
        assertThat(polls()).isEqualTo(123);

        for (FileStatus file : new OutputFolder(folder.toString()).files(Table.SPAWN_WINDOWS)) {
            Files.delete(Locations.toLocal(file.getPath()));
        }
        CliRun.ok("compact", folder);
        assertThat(sums()).isEmpty();
    }

    @Test
    void oneHostsRowsLieTogetherBeforeCompactionAndOtherEnginesSeeNoSums() throws Exception {
        SyntheticFleet.write(folder, 100, 1);
        String file = Sql.literal(new OutputFolder(folder.toString())
                .files(Table.SPAWN_WINDOWS)
                .get(0)
                .getPath()
                .getPath());

        assertThat(Duck.rows("""
                SELECT count(*) > 5 AND count(*) FILTER ('web-0050' BETWEEN stats_min_value AND stats_max_value) <= 2
                FROM parquet_metadata(%s) WHERE path_in_schema = 'host'""".formatted(file))).containsExactly("true");
        assertThat(sums())
                .isNotEmpty()
                .allMatch(sums -> sums.getFileName().toString().startsWith("_"));
        assertThat(Duck.rows("SELECT count(*) FROM " + Duck.table(folder, "spawn_windows")))
                .containsExactly("3000");
    }

    private void addPolls(int window, long polls) throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            out.add(out.process("a").polls(window, "x", Map.of(MS, polls), Map.of()));
        }
    }

    private long polls() throws IOException {
        record Polls(long polls) {}
        try (Database database = Database.open(new OutputFolder(folder.toString()), Scope.ALL, cache)) {
            database.attach(Rollup.POLLS);
            long polls = database.one(Polls.class, "SELECT sum(polls) AS polls FROM sum_polls")
                    .polls();
            assertThat(database.leftOut()).isEmpty();
            return polls;
        }
    }

    private List<Path> sums() throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(file -> SumFiles.isOne(file.toString())).toList();
        }
    }

    private List<String> figures(Object out, List<Scope> scopes) throws IOException {
        List<String> all = new ArrayList<>();
        for (Scope scope : scopes) {
            try (Database database = Database.open(new OutputFolder(out.toString()), scope, cache)) {
                all.add(Json.indented(List.of(
                        Report.summary(database, false),
                        PageHead.read(database, START_NS + 60 * HOUR_NS, false).deploys(),
                        Charts.read(database),
                        HeatMap.read(database, 0, HeatMap.Measure.POLL, "", 0, 25),
                        Graph.ON_CPU.read(database, null),
                        RoutePage.read(database, "/a", null))));
                assertThat(database.leftOut()).isEmpty();
            }
        }
        return all;
    }

    /** Some minutes of each of a few hours, in two files, with a restart, a gap, and findings that go on. */
    private void writeThreeDays() throws IOException {
        Random random = new Random(1);
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            for (int hour : List.of(0, 1, 25, 49)) {
                for (int window = 360 * hour; window < 360 * hour + (hour == 0 ? 60 : 12); window++) {
                    for (int host = 0; host < 12; host++) {
                        SyntheticOutput.Process process =
                                out.process("shop", "h" + host, hour > 1 && host == 3 ? "second" : "first");
                        if (window % 6 == 0) {
                            out.add(process.segment(window, 6)
                                    .set("events", 10L)
                                    .set("cpu_samples", 5L)
                                    .set("long_poll_ns", 10 * MS)
                                    .set("anomalies", Map.of("unfinished_polls", 1L))
                                    .set("metadata", Map.of("version", hour > 1 && host == 3 ? "2" : "1")));
                        }
                        window(out, process, window, host == 5, random);
                    }
                    if (window % 360 == 50) {
                        out.close();
                    }
                }
            }
            out.add(out.process("shop", "h1", "first")
                    .row(Table.SEGMENTS, 400)
                    .set("status", "missing")
                    .set("segment_index", 9L));
        }
    }

    private static void window(
            SyntheticOutput out, SyntheticOutput.Process process, int window, boolean isOdd, Random random) {
        Map<Long, Long> times =
                SyntheticOutput.histogram(50 + random.nextInt(200), 2 * MS + random.nextInt(1_000_000), 0.4);
        long count = times.values().stream().mapToLong(Long::longValue).sum();
        List<Row> rows = new ArrayList<>(List.of(
                process.polls(window, "x" + random.nextInt(2), times, times),
                process.worker(window, 0, 1_000 * (long) random.nextInt(1_000_000)),
                process.samples(window, "x0", 1 + random.nextInt(9), "f" + random.nextInt(5), "main"),
                process.row(Table.PROCESS_WINDOWS, window)
                        .set("measured_ns", WINDOW_NS)
                        .set("user_cpu_ns", (long) random.nextInt(1 << 30))
                        .set("system_cpu_ns", 0L),
                process.row(Table.OPEN_REQUESTS, window)
                        .set("route", "/a")
                        .set("requests", 1L + random.nextInt(5))
                        .set("unfinished", random.nextInt(50) == 0 ? 1L : 0L)
                        .set("oldest_start_ns", START_NS + window * WINDOW_NS)));
        for (String route : List.of("/a", "/b")) {
            rows.add(process.requests(window, route, count, Part.WAITING, 2 * MS)
                    .set("elapsed_histogram", times)
                    .set("max_elapsed_ns", Collections.max(times.keySet()))
                    .set("with_status", count)
                    .set("failures", isOdd ? 3L : 0L));
        }
        rows.forEach(row -> out.add(
                isOdd
                        ? row.set("window_ns", ODD_WINDOW_NS)
                                .set("window_start_ns", row.number("window_start_ns") + 5_000 * MS)
                        : row));
        if (random.nextInt(20) == 0) {
            out.add(process.longPoll(window, "x0", (10 + random.nextInt(90)) * MS));
        }
    }
}
