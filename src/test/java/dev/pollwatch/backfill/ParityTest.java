package dev.pollwatch.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Duck;
import dev.pollwatch.support.ExpectedPolls;
import dev.pollwatch.support.Outside;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The embedded job gives every expected poll of the real recordings, and no other. */
@Tag("slow")
class ParityTest {
    @TempDir
    private Path out;

    @ParameterizedTest
    @CsvSource({"1, hashmap", "3, rocksdb"})
    void theFleet(int parallelism, String state) throws SQLException {
        CliRun run = CliRun.of(
                        "backfill",
                        ExpectedPolls.FLEET,
                        "--out",
                        out,
                        "--parallelism",
                        parallelism,
                        "-D",
                        "state.backend.type=" + state)
                .assertExit(0);

        ExpectedPolls.assertFleet(out);
        assertThat(run.err()).contains("Reading 43 segments");
        assertThat(run.out()).contains("193,528", "web-4");
        assertThat(Duck.rows("SELECT status, count(*), count(DISTINCT host), count(DISTINCT boot_id) FROM "
                        + table("segments")
                        + " GROUP BY 1"))
                .containsExactly("ok 43 6 7");
        assertThat(Duck.rows("SELECT count(*) FROM "
                        + table("samples")
                        + " ANTI JOIN "
                        + table("stacks")
                        + " USING (stack_id, date)"))
                .containsExactly("0");
        assertThat(Duck.rows("SELECT count(*) FROM "
                        + table("samples")
                        + " WHERE poll_start_ns IS NOT NULL AND (boot_id, worker_id, poll_start_ns) IN (SELECT (boot_id, worker_id, start_ns) FROM "
                        + table("polls")
                        + ")"))
                .isEqualTo(Duck.rows("SELECT sum(cpu_sample_count + sched_sample_count) FROM " + table("polls")))
                .doesNotContain("0");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void theOtherRecordings(int parallelism) throws IOException, SQLException {
        Path recordings = Outside.folder("pollwatch.test.recordings");
        List<Path> expected;
        try (Stream<Path> files = Files.list(recordings.resolve("expected"))) {
            expected = files.filter(
                            file -> file.toString().endsWith(".polls.parquet") && !file.endsWith("fleet.polls.parquet"))
                    .toList();
        }
        List<Object> command = new ArrayList<>(List.of("backfill", "--out", out, "--parallelism", parallelism));
        for (Path file : expected) {
            String name = file.getFileName().toString().replace(".polls.parquet", "");
            command.add(recordings.resolve(
                    name.startsWith("demo-") ? "traces/upstream/" + name + ".bin" : "traces/" + name));
        }

        CliRun.of(command.toArray()).assertExit(0);

        // A lone file's polls are expected under its name, whatever boot id it holds.
        String boots = Duck.rows("SELECT boot_id, key FROM " + table("segments") + " WHERE key LIKE 'demo-%'").stream()
                .map(row -> row.replaceFirst("(.*) (.*)\\.bin", "WHEN '$1' THEN '$2'"))
                .collect(Collectors.joining(" ", "CASE boot_id ", " ELSE boot_id END"));
        ExpectedPolls.assertMatch(out, expected, boots);
    }

    private String table(String name) {
        return Duck.table(out, name);
    }
}
