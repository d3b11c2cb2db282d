package dev.pollwatch.app.serve;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pollwatch.query.SyntheticOutput;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.ToyHost;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is wrong with one host's data hides nothing of the others. */
@Tag("slow")
class BadDataSiteTest {
    private static final long TWENTY_DAYS_NS = Duration.ofDays(20).toNanos();

    @TempDir
    Path folder;

    @Test
    void anEmptyFileCostsOnlyItsServicesVerdict() throws Exception {
        write("a", "web-1");
        write("b", "web-1");
        Path empty = folder.resolve("segments/service=a/date=2026-01-05/hour=10/part-0.parquet");
        Files.createFile(empty);

        try (Served site = Served.start(folder)) {
            JsonNode fleet = get(site, "fleet?last=1h");
            assertThat(fleet.findValuesAsText("level")).containsExactly("unknown", "healthy");
            assertThat(fleet.at("/left_out/0/file").asText()).isEqualTo(empty.toString());
            for (String part : List.of("report", "head", "hosts")) {
                assertThat(get(site, part + "?last=1h").at("/left_out/0/file").asText())
                        .isEqualTo(empty.toString());
                assertThat(get(site, part + "?last=1h&service=b").path("left_out"))
                        .isEmpty();
            }
        }
    }

    @Test
    void aHostWhoseNameEndsInNulHasItsPages() throws Exception {
        write("a", "web\0");

        try (Served site = Served.start(folder)) {
            assertThat(get(site, "head?host=web%00")
                            .at("/assessment/verdict/level")
                            .asText())
                    .isEqualTo("healthy");
            for (String part : List.of("fleet", "charts", "code", "releases")) {
                get(site, part + "?host=web%00");
            }
        }
    }

    @Test
    void anEventDatedWeeksAheadHidesNoIncident() throws Exception {
        long bootMs = TraceWriter.WALL_NS / MS;
        Path in = folder.resolve("in");
        ToyHost wrong = ToyHost.of("wrong", bootMs);
        wrong.trace(0).end(TWENTY_DAYS_NS, 0).writeTo(in.resolve(wrong.key(0)));
        ToyHost slow = ToyHost.of("slow", bootMs);
        slow.trace(0).poll(50_000 * MS, 50_500 * MS, 0, 99, "src/slow.rs:1:1").writeTo(in.resolve(slow.key(0)));
        Path out = folder.resolve("out");
        CliRun backfill = CliRun.of("backfill", in, "--out", out);

        assertShowsTheSlowHost(out);
        assertThat(CliRun.rows(out, "SELECT max(date) FROM worker_windows")).containsExactly("2026-06-01");
        backfill.assertExit(3);
    }

    @Test
    void neitherDoesOneThatIsInTheTablesAlready() throws Exception {
        write("a", "slow");
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            out.add(out.process("a", "slow", "boot").longPoll(5, "src/slow.rs:1:1", 500 * MS));
            out.add(out.process("a", "wrong", "boot")
                    .segment(0, 6)
                    .set("end_ns", SyntheticOutput.START_NS + TWENTY_DAYS_NS));
        }

        assertShowsTheSlowHost(folder);
    }

    private static void assertShowsTheSlowHost(Path out) throws Exception {
        try (Served site = Served.start(out)) {
            assertThat(get(site, "fleet?last=1h").at("/services/0/open").toString())
                    .contains("slow.rs");
            assertThat(get(site, "head?last=1h").get("attention")).isEmpty();
        }
    }

    private void write(String service, String host) throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            SyntheticOutput.Process process = out.process(service, host, "boot");
            out.add(process.segment(0, 6));
            out.add(process.polls(0, "a.rs:1:1", Map.of(MS, 200L), Map.of()));
            out.add(process.worker(0, 0, 200 * MS));
        }
    }

    private static JsonNode get(Served site, String query) throws Exception {
        HttpResponse<String> answer = site.get("api/" + query);
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
        return new ObjectMapper().readTree(answer.body());
    }
}
