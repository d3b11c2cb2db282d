package dev.pollwatch.query;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pollwatch.store.output.MergedFiles;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.RemoteDisk;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One bad file or name costs only itself, and the answer says so. */
@Tag("slow")
class DamagedFilesTest {
    private static final String HOUR = "/service=a/date=2026-01-05/hour=10/";
    private static final String SUMS = "SELECT service, sum(polls) FROM spawn_windows GROUP BY 1 ORDER BY 1";

    @TempDir
    Path folder;

    @TempDir
    Path elsewhere;

    enum Fault {
        EMPTY,
        CUT,
        /** Only reading its rows shows it. */
        BAD_PAGES,
        /** It may stand for any of its neighbours. */
        MERGED_AND_CUT,
        BROKEN_LINK
    }

    @BeforeEach
    void writeTwoHealthyServices() throws IOException {
        write("a", "web-1", "web-2");
        write("b", "web-1", "web-2");
    }

    @AfterEach
    void stopWatching() {
        RemoteDisk.onRequest = request -> {};
    }

    @ParameterizedTest
    @EnumSource
    void sqlSumsTheRestNamesTheFileAndExitsWithThree(Fault fault) throws IOException {
        Path bad = plant("spawn_windows", fault);

        for (String out : List.of(folder.toString(), RemoteDisk.uri(folder))) {
            if (fault != Fault.BROKEN_LINK || out.equals(folder.toString())) {
                CliRun run = sql(out).assertExit(3);
                assertThat(run.out().lines().skip(1)).containsExactly("a,2400", "b,2400");
                assertThat(run.err()).hasLineCount(1).contains("Left out", bad.toString());
            }
        }
        assertThat(CliRun.rows(folder, SUMS, "--service=b")).containsExactly("b,2400");
    }

    @Test
    void soItDoesWithoutAnObjectThatIsDenied() throws IOException {
        Path denied = plant("spawn_windows", Fault.CUT);
        RemoteDisk.onRequest = request -> {
            if (request.equals("open " + denied)) {
                throw new AccessDeniedException(RemoteDisk.uri(denied));
            }
        };

        CliRun run = sql(RemoteDisk.uri(folder)).assertExit(3);

        assertThat(run.out().lines().skip(1)).containsExactly("a,2400", "b,2400");
        assertThat(run.err()).hasLineCount(1).contains(denied + ": permission denied");
    }

    @ParameterizedTest
    @ValueSource(strings = {"segments", "spawn_windows", "findings"})
    void aReportCallsOnlyTheOtherServiceHealthy(String table) throws IOException {
        Path bad = plant(table, table.equals("spawn_windows") ? Fault.BAD_PAGES : Fault.EMPTY);

        JsonNode all = CliRun.ok("report", folder, "--json").json();
        assertThat(all.at("/verdict/level").asText()).isEqualTo("unknown");
        assertThat(all.get("left_out").findValuesAsText("file")).containsExactly(bad.toString());
        JsonNode other = CliRun.ok("report", folder, "--json", "--service=b").json();
        assertThat(other.at("/verdict/level").asText()).isEqualTo("healthy");
        assertThat(other.get("left_out")).isEmpty();
    }

    @Test
    void theTextOfAReportAndAProfileNameTheFile() throws IOException {
        Path bad = plant("stack_windows", Fault.EMPTY);

        assertThat(CliRun.ok("report", folder).out())
                .contains("Left out " + bad)
                .doesNotContain("healthy");
        assertThat(CliRun.ok("profile", folder).err()).contains("Left out " + bad);
    }

    @Test
    void aComparisonIsInconclusiveAndExitsWithThree() throws IOException {
        Object[] compare = {"compare", folder, "--service=a", "--before=host=web-1", "--after=host=web-2", "--json"};
        assertThat(CliRun.ok(compare).json().get("verdict").asText()).isEqualTo("unchanged");
        Path bad = plant("spawn_windows", Fault.CUT);

        JsonNode comparison = CliRun.of(compare).assertExit(3).json();

        assertThat(comparison.get("verdict").asText()).isEqualTo("inconclusive");
        assertThat(comparison.at("/left_out/0/file").asText()).isEqualTo(bad.toString());
    }

    @Test
    void aNameThatEndsInNulIsOnlyAName() throws IOException {
        String name = "it's\0";
        write(name, name);
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            out.add(out.process(name, name, name).longPoll(0, name, 50 * MS).set("runtime", name));
        }

        assertThat(CliRun.ok("report", folder, "--html", elsewhere.resolve("page.html"))
                        .out())
                .contains("warning");
        assertThat(CliRun.rows(folder, "SELECT sum(polls) FROM spawn_windows", "--host=" + name))
                .containsExactly("1200");
    }

    @Test
    void copiesOfABucketAreClosedToOtherUsers() throws IOException {
        sql(RemoteDisk.uri(folder)).assertExit(0);

        try (Stream<Path> copies = Files.list(elsewhere)) {
            assertThat(Files.getPosixFilePermissions(copies.findAny().orElseThrow()))
                    .isEqualTo(PosixFilePermissions.fromString("rwx------"));
        }
    }

    private CliRun sql(String out) {
        return CliRun.of("sql", out, SUMS, "--format=csv", "--cache", elsewhere);
    }

    private void write(String service, String... hosts) throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            for (String host : hosts) {
                SyntheticOutput.Process process = out.process(service, host, host);
                out.add(process.segment(0, 6));
                for (int window = 0; window < 6; window++) {
                    out.add(process.polls(window, "a.rs:1:1", Map.of(MS, 200L), Map.of()));
                    out.add(process.worker(window, 0, 200 * MS));
                }
            }
        }
    }

    private Path plant(String table, Fault fault) throws IOException {
        byte[] whole;
        try (Stream<Path> files = Files.list(folder.resolve("spawn_windows" + HOUR))) {
            whole = Files.readAllBytes(files.findAny().orElseThrow());
        }
        Path bad = Files.createDirectories(folder.resolve(table + HOUR)).resolve("part-0.parquet");
        return switch (fault) {
            case EMPTY -> Files.createFile(bad);
            case CUT -> Files.write(bad, Arrays.copyOf(whole, whole.length / 2));
            case BAD_PAGES -> {
                Arrays.fill(whole, 4, whole.length / 8, (byte) 0xFF);
                yield Files.write(bad, whole);
            }
            case MERGED_AND_CUT ->
                Files.write(bad.resolveSibling(MergedFiles.newName(2)), Arrays.copyOf(whole, whole.length / 2));
            case BROKEN_LINK -> Files.createSymbolicLink(bad, Path.of("nowhere"));
        };
    }
}
