package dev.pollwatch.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.io.Locations;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.store.output.MergedFiles;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.output.SumFiles;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Duck;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.RemoteDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.apache.flink.core.fs.FileStatus;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class CompactTest {
    private static final String HOUR = "worker_windows/service=shop/date=2026-01-05/hour=10";
    private static final String SUM = "SELECT sum(busy_ns), count(*) FROM raw_worker_windows";

    @TempDir
    Path folder;

    @TempDir
    Path cache;

    private record Sum(long total) {}

    @BeforeEach
    void writeFourFiles() throws IOException {
        for (String host : List.of("d", "b", "a", "c")) {
            addFile(host);
        }
    }

    @AfterEach
    void stopWatching() {
        RemoteDisk.onRequest = request -> {};
    }

    @Test
    void anHourBecomesOneFileInTheOrderOfItsHostsAndLateFilesJoinIt() throws Exception {
        assertThat(CliRun.ok("compact", folder).out())
                .matches("worker_windows: merged 4 files \\(.*\\) of 1 hour into 1\n");
        assertThat(CliRun.ok("compact", folder).out()).isEqualTo("Nothing to merge.\n");
        addFile("aa");
        assertThat(CliRun.rows(folder, SUM)).containsExactly("50,5");
        CliRun.ok("compact", folder);

        assertThat(names()).hasSize(1);
        assertThat(Duck.rows("SELECT host FROM " + Duck.table(folder, "worker_windows")))
                .containsExactly("a", "aa", "b", "c", "d");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyTableOfARealOutputKeepsItsRows(boolean withSpans, @TempDir Path copy) throws Exception {
        PathUtils.copyDirectory(withSpans ? Recorded.of("testdata/requests").out() : Recorded.notableFleet(), copy);
        OutputFolder out = new OutputFolder(copy.toString());
        for (Table table : Table.values()) {
            for (FileStatus file : out.files(table)) {
                Path part = Locations.toLocal(file.getPath());
                Files.copy(part, part.resolveSibling("part-again-" + part.getFileName()));
            }
        }
        Map<String, String> before = OutputDigest.of(copy);

        try (Compaction compaction =
                new Compaction(out, Scope.ALL, Instant.parse("2200-01-01T00:00:00Z"), false, () -> 0L)) {
            for (Table table : Table.values()) {
                assertThat(compaction.compact(table).problems()).isEmpty();
                assertThat(out.files(table))
                        .allMatch(file -> MergedFiles.isMerged(file.getPath().getName()));
            }
        }

        assertThat(OutputDigest.of(copy)).isEqualTo(before);
    }

    /** Their drafts have one path, and some that follow each other have one size and time too. */
    @Test
    void everyHourOfADayIsCheckedAgainstItsOwnBytes(@TempDir Path day) throws IOException {
        Random random = new Random(1);
        for (String host : List.of("a", "b")) {
            try (SyntheticOutput out = new SyntheticOutput(day)) {
                for (int i = 0; i < 23 * 60; i++) {
                    int window = i / 60 * 360 + i % 60;
                    out.add(out.process(host).worker(window, 0, random.nextLong(1L << 40)));
                }
            }
        }
        List<String> before = CliRun.rows(day, SUM);

        assertThat(CliRun.ok("compact", day).out()).contains("of 23 hours into 23");
        assertThat(CliRun.rows(day, SUM)).isEqualTo(before);
    }

    @Test
    void aDryRunAndAnHourThatHasJustEndedChangeNothing() throws Exception {
        List<String> before = names();

        assertThat(CliRun.ok("compact", folder, "--dry-run").out()).contains("would merge 4 files");
        try (Compaction compaction = new Compaction(
                new OutputFolder(folder.toString()),
                Scope.ALL,
                Instant.parse("2026-01-05T11:59:59Z"),
                false,
                () -> 0L)) {
            assertThat(compaction.compact(Table.WORKER_WINDOWS).hours()).isZero();
            assertThat(CliRun.refused("compact", folder)).contains("another compact is running");
        }

        assertThat(names()).isEqualTo(before);
    }

    @Test
    void aDamagedFileLeavesItsHourAlone() throws IOException {
        Files.writeString(folder.resolve(HOUR).resolve("part-cut.parquet"), "PAR1");

        CliRun run = CliRun.of("compact", folder);

        assertThat(run.exitCode()).isEqualTo(3);
        assertThat(run.err()).contains("part-cut.parquet");
        assertThat(names()).hasSize(5);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anObjectThatCannotBeReadCostsOnlyItsOwnHour(boolean merged) throws IOException {
        if (merged) {
            CliRun.ok("compact", folder);
            addFile("late");
        }
        List<String> before = names();
        for (String host : List.of("a", "b")) {
            try (SyntheticOutput out = new SyntheticOutput(folder)) {
                out.add(out.process(host).worker(360, 0, 10));
            }
        }
        RemoteDisk.onRequest = request -> {
            if (request.matches("open .*hour=10/.*")) {
                throw new IOException("it is archived");
            }
        };

        CliRun run = CliRun.of("compact", RemoteDisk.uri(folder));

        assertThat(run.exitCode()).isEqualTo(3);
        assertThat(run.err()).hasLineCount(1).contains("hour=10", "it is archived");
        assertThat(run.out()).contains("merged 2 files");
        assertThat(names()).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aRunThatStopsAmongItsDeletionsChangesNoSumAndIsFinishedByTheNext(int deletions) throws IOException {
        AtomicInteger left = new AtomicInteger(deletions);
        RemoteDisk.onRequest = request -> {
            if (request.startsWith("delete") && left.getAndDecrement() <= 0) {
                throw new IOException("gone");
            }
        };
        assertThat(CliRun.of("compact", RemoteDisk.uri(folder)).exitCode()).isEqualTo(1);
        RemoteDisk.onRequest = request -> {};
        assertThat(names()).hasSizeGreaterThan(2);
        Files.writeString(folder.resolve(HOUR).resolve("." + MergedFiles.newName(9) + ".inprogress.1"), "PAR1");
        addFile("late");

        assertThat(CliRun.rows(folder, SUM)).containsExactly("50,5");
        assertThat(CliRun.rows(RemoteDisk.uri(folder), SUM, "--cache=" + cache)).containsExactly("50,5");
        assertThat(CliRun.ok("compact", folder).out()).contains("that an interrupted run left");
        assertThat(names()).hasSize(1);
        assertThat(CliRun.rows(folder, SUM)).containsExactly("50,5");
    }

    @Test
    void aReaderWhoseFilesAreReplacedGoesOnWithTheirReplacement() throws IOException {
        try (Database database = Database.open(new OutputFolder(folder.toString()), Scope.ALL, cache)) {
            database.attach(Table.WORKER_WINDOWS);
            CliRun.ok("compact", folder);

            database.execute("CREATE TABLE one AS SELECT 1; CREATE TABLE two AS FROM worker_windows");
            assertThat(database.one(Sum.class, "SELECT sum(busy_ns) AS total FROM two")
                            .total())
                    .isEqualTo(40);
        }
    }

    @Test
    void soDoesOneThatIsDownloadingThem() {
        AtomicBoolean first = new AtomicBoolean(true);
        RemoteDisk.onRequest = request -> {
            synchronized (first) {
                if (request.matches("open .*parquet") && first.getAndSet(false)) {
                    CliRun.ok("compact", folder);
                }
            }
        };

        assertThat(CliRun.rows(RemoteDisk.uri(folder), SUM, "--cache=" + cache)).containsExactly("40,4");
        assertThat(first).isFalse();
    }

    private void addFile(String host) throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            out.add(out.process(host).worker(0, 0, 10));
        }
    }

    private List<String> names() throws IOException {
        try (Stream<Path> files = Files.list(folder.resolve(HOUR))) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> !SumFiles.isOne(name))
                    .sorted()
                    .toList();
        }
    }
}
