package dev.pollwatch.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.cli.Main;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Duck;
import dev.pollwatch.support.RemoteDisk;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a question costs, and answers, when the output holds much else. */
@Tag("slow")
class LongOutputTest {
    private static final int WINDOWS_PER_HOUR = 360;
    private static final String SUM = "SELECT sum(busy_ns) FROM worker_windows";

    @TempDir
    static Path folder;

    @TempDir
    Path cache;

    private final List<String> requests = new CopyOnWriteArrayList<>();

    /** A row in each hour from 2026-01-05T10, whose {@code busy_ns} is its number. */
    @BeforeAll
    static void writeThreeDays() throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            for (int hour = 0; hour < 62; hour++) {
                out.add(out.process("a").worker(hour * WINDOWS_PER_HOUR, 0, hour));
            }
            out.add(out.process("other", "a", "boot").worker(0, 0, 1000));
        }
    }

    @BeforeEach
    void watchRequests() {
        RemoteDisk.onRequest = requests::add;
    }

    @AfterEach
    void stopWatching() {
        RemoteDisk.onRequest = request -> {};
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            WHERE date = '2026-01-06' AND hour = 1 | 15 | 1
            WHERE service = 'shop' AND date < '2026-01-06' AND hour IN (10, 12) | 2 | 2
            WHERE window_start_ns >= ns('2026-01-06 01:00:00') AND window_start_ns < ns('2026-01-06 03:00:00') | 31 | 2
            WHERE utc(window_start_ns) BETWEEN '2026-01-06 01:00:00' AND '2026-01-06 02:00:00' | 31 | 2
            WHERE utc(window_start_ns) > '2026-01-07 22:30:00' | 61 | 2
            WHERE service = 'other' OR busy_ns = 7 | 1007 | 63
            WHERE service = 'other' AND busy_ns > (SELECT max(busy_ns) FROM raw_worker_windows WHERE hour = 0) | 1000 | 3
            """)
    void aConditionOpensOnlyTheHoursThatItCanReach(String condition, String sum, int files) {
        assertThat(remote(SUM + " " + condition)).containsExactly(sum);
        assertThat(requests.stream().filter(one -> one.matches("open .*parquet")))
                .hasSize(files);
    }

    @Test
    void longAndUntimedSegmentsOfEitherReleaseAreFoundAmongThoseAroundARange(@TempDir Path around) throws Exception {
        try (SyntheticOutput out = new SyntheticOutput(around)) {
            out.add(out.process("long").segment(0, 6 * WINDOWS_PER_HOUR));
            out.add(out.process("before").segment(WINDOWS_PER_HOUR, 6));
            out.add(out.process("untimed").row(Table.SEGMENTS, 5 * WINDOWS_PER_HOUR));
        }
        Path fewerColumns = Files.createDirectories(around.resolve("segments/service=shop/date=2026-01-05/hour=12"))
                .resolve("part-old.parquet");
        try (Connection duckdb = DriverManager.getConnection("jdbc:duckdb:")) {
            DuckDb.execute(
                    duckdb,
                    "COPY (SELECT end_ns, start_ns, 'old' AS host FROM %s WHERE host = 'long') TO '%s'"
                            .formatted(Duck.table(around, "segments"), fewerColumns));
        }

        assertThat(CliRun.rows(around, "SELECT host FROM segments ORDER BY host", "--from=2026-01-05T15:10:00Z"))
                .containsExactly("long", "old", "untimed");
        assertThat(CliRun.rows(around, "SELECT count(*) FROM segments", "--to=2026-01-05T15:00:00Z"))
                .containsExactly("3");
    }

    @Test
    void aScopeListsNoOtherServiceOrDay() {
        assertThat(remote(SUM, "--service=shop", "--from=2026-01-06T05:00", "--to=2026-01-06T06:00"))
                .containsExactly("19");
        assertThat(requests.stream().filter(one -> one.startsWith("list")).map(one -> one.replaceFirst(".*/", "")))
                .containsExactly("worker_windows", "service=shop", "date=2026-01-06", "hour=04", "hour=05");
    }

    @Test
    void theCacheKeepsWhatWasUsedLastAndNothingElseIsDeleted() throws IOException {
        Path mine = Files.writeString(
                Files.createDirectories(cache.resolve("notes")).resolve("mine.parquet"), "mine");
        String hour = SUM + " WHERE date = '2026-01-06' AND hour = ";
        remote(hour + 1);
        String twoFiles = "--cache-size=" + Files.size(cached().get(0)) * 5 / 2;
        for (int number : List.of(2, 1, 3)) {
            remote(hour + number, twoFiles);
        }

        assertThat(cached().stream().map(file -> file.getParent().getFileName().toString()))
                .containsExactlyInAnyOrder("hour=01", "hour=03");
        assertThat(mine).exists();
    }

    @Test
    void aResultOfAnyLengthIsStreamed() {
        Writer head = new Writer() {
            @Override
            public void write(char[] text, int offset, int length) throws IOException {
                throw new IOException("the pipe is closed");
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        };
        String endless = "FROM range(9000000000000000000)";

        assertThat(Main.run(
                        new PrintWriter(head), new PrintWriter(new StringWriter()), "sql", folder.toString(), endless))
                .isZero();
    }

    @Test
    void anErrorAfterTheFirstRowsOfAStreamIsReported() {
        CliRun run = CliRun.of(
                "sql",
                folder,
                "SELECT CASE WHEN i < 60000 THEN repeat('x', 1000) ELSE error('late') END, [i, i]::hugeint[] FROM range(70000) t(i)",
                "--format=csv");

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.err()).contains("late");
    }

    @Test
    void filesOfAnEarlierReleaseLackOnlyTheirNewColumns(@TempDir Path mixed) throws Exception {
        try (SyntheticOutput out = new SyntheticOutput(mixed)) {
            out.add(out.process("a").samples(0, "x", 5, "leaf").set("route", "/cart"));
        }
        Path hour = mixed.resolve("stack_windows/service=shop/date=2026-01-05/hour=10");
        try (Connection duckdb = DriverManager.getConnection("jdbc:duckdb:")) {
            DuckDb.execute(
                    duckdb,
                    "COPY (SELECT * EXCLUDE (route) FROM read_parquet('%1$s/*.parquet', hive_partitioning = false)) TO '%1$s/part-old.parquet'"
                            .formatted(hour));
        }
        String query = "SELECT route, samples FROM stack_windows ORDER BY route";

        assertThat(CliRun.rows(mixed, query)).containsExactly("/cart,5", ",5");
        CliRun.ok("compact", mixed);
        assertThat(CliRun.rows(mixed, query)).containsExactly("/cart,5", ",5");
    }

    private List<String> remote(String query, String... flags) {
        return CliRun.rows(RemoteDisk.uri(folder), query, ArrayUtils.add(flags, "--cache=" + cache));
    }

    private List<Path> cached() throws IOException {
        try (Stream<Path> files = Files.walk(cache)) {
            return files.filter(file -> file.getFileName().toString().startsWith("part-"))
                    .toList();
        }
    }
}
