package dev.pollwatch.job;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pollwatch.diagnose.requests.RequestsHung;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.TestCluster;
import dev.pollwatch.support.ToyHost;
import dev.pollwatch.support.ToyServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The judges of routes, in the job and in the commands. */
@Tag("slow")
class RoutesTest {
    private static final long MINUTE_MS = 60_000;

    private final long startMs = System.currentTimeMillis() / MINUTE_MS * MINUTE_MS - 20 * MINUTE_MS;

    @TempDir
    Path folder;

    private Path in;
    private Path out;

    @BeforeEach
    void nameFolders() {
        in = folder.resolve("in");
        out = folder.resolve("out");
    }

    /** No process sees a change: only the baseline of the service can tell. */
    private void release(int release, int fromMinute, int minutes, long takesMs) throws IOException {
        for (String host : List.of("a", "b")) {
            new ToyServer(host, "boot-" + release, startMs + fromMinute * MINUTE_MS, minutes, second -> takesMs)
                    .write(in);
        }
    }

    @Test
    void aSlowReleaseIsFoundAlikeByAWatchThatFailsOverAndRescalesByABackfillAndByAnalyze() throws Exception {
        String query =
                "SELECT (host, kind, onset_ns, end_ns, occurrences, added_ns, step, message)::varchar FROM findings WHERE onset_ns IS NOT NULL AND end_ns <= %s ORDER BY ALL"
                        .formatted((startMs + 14 * MINUTE_MS) * 1_000_000);
        release(1, 0, 8, 10);
        try (TestCluster cluster = new TestCluster()) {
            String savepoint;
            // The watermark stays in the first release, so some of its minutes are judged and some are held.
            try (TestCluster.Job job = cluster.watch(in, out, "pollwatch.from=-1h", "pollwatch.lateness=15min")) {
                job.commitUntil("all is read", () -> OutputDigest.count(out, Table.SEGMENTS) == 16);
                cluster.killTaskManager();
                job.checkpoint();
                savepoint = job.savepoint(folder.resolve("savepoint").toUri().toString());
            }
            release(2, 8, 12, 100);
            cluster.backfill(in, folder.resolve("whole")).finish();
            List<String> expected = OutputDigest.query(folder.resolve("whole"), query);
            assertThat(expected).hasSize(6).allMatch(row -> row.contains("route_slower"));

            try (TestCluster.Job job = cluster.watch(
                    in,
                    out,
                    "pollwatch.from=-1h",
                    "pollwatch.lateness=4min",
                    "pollwatch.watch.flush-after=1h",
                    "parallelism.default=3",
                    "execution.state-recovery.path=" + savepoint)) {
                job.commitUntilEqual(expected, () -> OutputDigest.query(out, query));
            }
        }
        JsonNode incident =
                CliRun.ok("report", folder.resolve("whole"), "--json").json().at("/incidents/0");
        long slow = 0;
        for (String line : CliRun.ok("analyze", in, "--json").out().lines().toList()) {
            JsonNode process = new ObjectMapper().readTree(line);
            assertThat(process.required("changes"))
                    .hasSize(process.required("boot_id").asText().equals("boot-2") ? 1 : 0);
            slow += process.at("/incidents/0/occurrences").asLong();
        }
        assertThat(incident.required("host_count").asInt()).isEqualTo(2);
        assertThat(incident.required("occurrences").asLong()).isEqualTo(slow);
    }

    @ParameterizedTest
    @CsvSource({"/other, warning", "/pay, healthy"})
    void aReportOnTheBadMinutesLooksBackIntoAnEarlierBackfill(String ignored, String level) throws IOException {
        ToyServer server = new ToyServer("a", "boot", startMs, 10, second -> second < 300 ? 10 : 100);
        for (int first : List.of(0, 5)) {
            server.write(in, first, first + 5);
            CliRun.ok("backfill", in, "--out", out, "-Dpollwatch.findings.ignore-routes=" + ignored);
        }
        JsonNode report = CliRun.ok("report", out, "--json", "--from", Instant.ofEpochMilli(startMs + 8 * MINUTE_MS))
                .json();

        assertThat(report.at("/verdict/level").asText()).isEqualTo(level);
        assertThat(report.required("changes").findValuesAsText("since_ns"))
                .isEqualTo(level.equals("healthy") ? List.of() : List.of((startMs + 5 * MINUTE_MS) + "000000"));
    }

    @Test
    void anIncidentIsOpenHasEndedOrWasLastSeen() throws IOException {
        new ToyServer("a", "boot", startMs, 10, second -> second >= 60 && second < 120 ? 100 : 10).write(in);
        new ToyServer("b", "boot", startMs, 3, second -> second >= 60 ? 100 : 10).write(in);
        CliRun.ok("backfill", in, "--out", out);

        assertThat(state("--host", "a")).isEqualTo("ended");
        assertThat(state("--host", "a", "--to", Instant.ofEpochMilli(startMs + 100_000)))
                .isEqualTo("open");
        assertThat(state()).isEqualTo("last_seen");
    }

    private String state(Object... scope) throws IOException {
        return CliRun.ok(ArrayUtils.addAll(new Object[] {"report", out, "--json"}, scope))
                .json()
                .at("/incidents/0/state")
                .asText();
    }

    @ParameterizedTest
    @CsvSource({"2000, 0", "9999999, 1"})
    void aStreamThatIsStillPolledDoesNotHang(long pollEveryMs, int kinds) throws IOException {
        ToyHost host = ToyHost.of("a", startMs);
        new ToyServer(host, 2, second -> second >= 60 && second < 70 ? 9_999_999 : 10, pollEveryMs).write(in);

        assertThat(LocalRun.of(in).findings.stream()
                        .map(Finding::kind)
                        .filter(RequestsHung.KIND::equals)
                        .distinct())
                .hasSize(kinds);
    }
}
