package dev.pollwatch.query;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pollwatch.store.table.Column;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class SqlTest {
    @TempDir
    Path folder;

    private Path empty() throws IOException {
        new SyntheticOutput(folder).close();
        return folder;
    }

    @Test
    void everyTableIsAViewWithItsColumnsEvenWhenEmpty() throws IOException {
        for (Table table : Table.values()) {
            String header = CliRun.ok("sql", empty(), "FROM " + table.tableName(), "--format", "csv")
                    .out();
            assertThat(header).hasLineCount(1);
            assertThat(header.strip().split(","))
                    .startsWith(table.columns().stream().map(Column::name).toArray(String[]::new));
        }
        assertThat(CliRun.rows(folder, "SHOW TABLES"))
                .contains("polls", "raw_polls")
                .hasSize(2 * Table.values().length);
    }

    @Test
    void lateRowsAreSummedIntoTheirWindow() throws IOException {
        SyntheticOutput out = new SyntheticOutput(folder);
        SyntheticOutput.Process process = out.process("a");
        out.add(process.polls(0, null, Map.of(10L, 2L, 20L, 1L), Map.of()));
        out.add(process.polls(1, null, Map.of(40L, 1L), Map.of(7L, 1L)));
        out.add(process.row(Table.RUNTIME_WINDOWS, 0).set("alive_tasks", 9L).set("min_alive_tasks", 5L));
        out.close();
        out.add(process.polls(0, null, Map.of(20L, 4L, 30L, 1L), Map.of()));
        out.add(process.row(Table.RUNTIME_WINDOWS, 0).set("alive_tasks", 7L).set("min_alive_tasks", 2L));
        out.close();

        assertThat(CliRun.rows(
                        folder,
                        "SELECT polls, max_duration_ns, delay_sum_ns, duration_histogram::varchar, delay_histogram::varchar"
                                + " FROM spawn_windows ORDER BY window_start_ns"))
                .containsExactly("8,30,,\"{10=2, 20=5, 30=1}\",{}", "1,40,7,{40=1},{7=1}");
        assertThat(CliRun.rows(folder, "SELECT alive_tasks, min_alive_tasks FROM runtime_windows"))
                .containsExactly("9,2");
    }

    @Test
    void aStackStoredByManyServicesAndRunsAppearsOnce() throws IOException {
        for (String service : List.of("a", "a", "b")) {
            try (SyntheticOutput out = new SyntheticOutput(folder)) {
                out.process(service, "host", "boot").stack("leaf", "root");
            }
        }
        assertThat(CliRun.rows(folder, "SELECT count(*), (SELECT count(*) FROM raw_stacks) FROM stacks"))
                .containsExactly("1,3");
    }

    @Test
    void macrosGiveQuantilesAndReadableTimes() throws IOException {
        String query = """
                SELECT histogram_quantile(h, 0), histogram_quantile(h, 0.5), histogram_quantile(h, 0.51),
                  histogram_quantile(h, 0.99), histogram_quantile(h, 1), histogram_quantile(MAP {}::MAP(BIGINT, BIGINT), 0.5),
                  histogram_count_from(h, 20), utc(1767607200000000001), ns('2026-01-05 10:00:00'),
                  ms(2000000), human(60100000), human(24e9), human(NULL)
                FROM (SELECT MAP {30: 1, 10: 50, 20: 49}::MAP(BIGINT, BIGINT) AS h)""";
        assertThat(CliRun.rows(empty(), query))
                .containsExactly(
                        "10,10,20,20,30,,50,2026-01-05T10:00:00.000000001,1767607200000000000,2.0,60.1 ms,24.0 s,");
    }

    @Test
    void theScopeKeepsWhatOverlapsIt() throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            for (int window : new int[] {0, 1, 2, 3}) {
                out.add(out.process("a").worker(window, 0, window));
            }
            out.add(out.process("b").worker(1, 0, 100));
            out.add(out.process("other", "a", "boot").worker(1, 0, 200));
            out.add(out.process("a").row(Table.SEGMENTS, 0).set("status", "missing"));
        }
        String[] scope = {
            "--service", "shop", "--host", "a", "--from", "2026-01-05T10:00:15", "--to", "2026-01-05T10:00:30"
        };
        assertThat(CliRun.rows(folder, "SELECT busy_ns FROM worker_windows ORDER BY 1", scope))
                .containsExactly("1", "2");
        assertThat(CliRun.rows(folder, "SELECT status FROM segments", scope)).containsExactly("missing");
    }

    @Test
    void unfinishedFilesAndTablesThatAreNotNamedAreNotRead() throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            out.add(out.process("a").polls(0, "x", Map.of(MS, 3L), Map.of()));
        }
        String partition = "service=shop/date=2026-01-05/hour=10";
        Files.writeString(folder.resolve("spawn_windows/" + partition + "/.part-1.parquet.inprogress.1"), "PAR1");
        Path damaged =
                Files.createDirectories(folder.resolve("polls/" + partition)).resolve("part-1.parquet");
        Files.writeString(damaged, "not Parquet at all");

        assertThat(CliRun.rows(folder, "SELECT host, polls FROM spawn_windows")).containsExactly("a,3");
        assertThat(CliRun.of("sql", folder, "FROM polls").assertExit(3).err())
                .hasLineCount(1)
                .contains(damaged.toString());
        assertThat(CliRun.refused("sql", folder, "FROM query_table('spawn' || '_windows')"))
                .contains("name the table spawn_windows");
    }

    @Test
    void hostileTextStaysText() throws IOException {
        Path out = HostileOutput.write(folder);
        String query = "SELECT host, service, -1 AS n FROM segments";

        JsonNode rows = CliRun.ok(
                        "sql",
                        out,
                        query,
                        "--format",
                        "json",
                        "--host",
                        HostileOutput.NAME,
                        "--service",
                        HostileOutput.SERVICE)
                .json();
        assertThat(rows).hasSize(1);
        assertThat(rows.get(0).get("host").asText()).isEqualTo(HostileOutput.NAME);
        assertThat(rows.get(0).get("service").asText()).isEqualTo(HostileOutput.SERVICE);

        assertThat(CliRun.ok("sql", out, query).out())
                .contains(HostileOutput.PRINTED)
                .hasLineCount(5);
        assertThat(CliRun.ok("sql", out, query, "--format", "csv").out())
                .contains("\n\"'=cmd|'\"\"</script>", ";\n\\u001b[31m", "\\\"," + HostileOutput.SERVICE + ",-1\n");
        for (ResultFormat format : ResultFormat.values()) {
            assertThat(CliRun.ok("sql", out, "FROM segments", "--format", format)
                            .out())
                    .doesNotContainPattern(HostileOutput.controlCharacters());
        }
    }

    @Test
    void aLongResultIsPrintedWhole() throws IOException {
        assertThat(CliRun.ok("sql", empty(), "FROM range(25000)").out())
                .hasLineCount(25_002)
                .endsWith("24999\n");
    }

    @Test
    void mistakesGetOneLine() throws IOException {
        assertThat(CliRun.refused("sql", folder, "SELECT 1")).contains(folder.toString(), "not a pollwatch output");
        assertThat(CliRun.refused("sql", empty(), "SELECT hots FROM polls")).contains("hots", "host");
        assertThat(CliRun.refused("sql", folder, "SELEKT")).contains("syntax error");
        assertThat(CliRun.refused("sql", folder, " ")).contains("empty");
        Files.writeString(Files.createDirectories(folder.resolve("findings")).resolve("mine.parquet"), "");
        assertThat(CliRun.of("sql", folder, "FROM findings").assertExit(3).err())
                .hasLineCount(1)
                .contains("mine.parquet", "service=");
    }

    @Test
    void anErrorLateInAResultIsNotTakenForItsEnd() throws IOException {
        String query = "SELECT CASE WHEN i < 900000 THEN i ELSE error('late') END FROM range(1000000) t(i)";
        assertThat(CliRun.refused("sql", empty(), query, "--format", "csv")).contains("late");
    }

    @Test
    void noExtensionIsFetchedOnDemand() throws IOException {
        assertThat(
                        CliRun.rows(
                                empty(),
                                "SELECT current_setting('autoinstall_known_extensions'), current_setting('autoload_known_extensions')"))
                .containsExactly("false,false");
    }
}
