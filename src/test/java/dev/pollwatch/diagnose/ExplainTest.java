package dev.pollwatch.diagnose;

import static dev.pollwatch.diagnose.Scene.HERE;
import static dev.pollwatch.diagnose.Scene.MS;
import static dev.pollwatch.diagnose.Scene.S;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pollwatch.diagnose.rule.Rule;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ExplainTest {
    private static final Path TWO_FAULTS = Path.of("testdata/requests/two-faults");

    @TempDir
    Path folder;

    @Test
    void analyzeAndReportGiveTheSameRuleAndFigures() throws IOException {
        Path out = Recorded.of(TWO_FAULTS, "--window", "2s").out();
        JsonNode analysed = CliRun.ok("analyze", TWO_FAULTS, "--json", "--window", "2s")
                .json()
                .at("/incidents/0");
        JsonNode reported = CliRun.ok("report", out, "--json").json().at("/incidents/0");

        assertThat(reported.get("rule").asText()).isEqualTo("poll_seen_waiting");
        assertThat(reported.get("evidence")).isEqualTo(analysed.get("evidence"));
        assertThat(reported.at("/evidence/long-poll").asLong()).isEqualTo(10 * MS);
        assertThat(CliRun.rows(out, "SELECT count(*) FROM findings WHERE rule IS NULL OR cardinality(evidence) = 0"))
                .containsExactly("0");
        for (CliRun run :
                List.of(CliRun.ok("report", out, "--explain"), CliRun.ok("analyze", TWO_FAULTS, "--explain"))) {
            assertThat(run.out())
                    .contains("Rule long_poll:", "Rule poll_seen_waiting:")
                    .containsPattern("met +longest_ns = 30.\\d ms; needs at least 10.0 ms \\(long-poll\\)");
        }
        assertThat(CliRun.ok("report", out).out()).doesNotContain("Rule ");
    }

    @Test
    void whatCameNearSaysWhyNothingWasRaisedUnderTheOptionsOfItsRun() throws IOException {
        Path input = Scene.boot(
                folder,
                TraceWriter.opened(0).poll(S, S + 18 * MS, 0, 1, HERE).poll(2 * S, 2 * S + 12 * MS, 0, 1, HERE));
        String option = "-Dpollwatch.findings.long-poll=20ms";
        Path out = Recorded.of(input, option).out();

        for (CliRun run :
                List.of(CliRun.ok("report", out, "--explain"), CliRun.ok("analyze", input, "--explain", option))) {
            assertThat(run.out())
                    .contains("No findings.", "Came near", HERE)
                    .containsPattern("not +longest_ns = 18.0 ms; needs at least 20.0 ms");
        }
        assertThat(CliRun.ok("report", out, "--explain", "--json")
                        .json()
                        .at("/near_misses/0/closeness")
                        .asDouble())
                .isEqualTo(0.9);
        assertThat(CliRun.ok("analyze", input, "--explain", "-Dpollwatch.findings.long-poll=50ms")
                        .out())
                .contains("No rule came within");
    }

    @Test
    void findingsOfAnEarlierReleaseSayThatTheyHaveNoRule() {
        assertThat(CliRun.ok("report", "testdata/format-2/output-at-savepoint", "--explain")
                        .out())
                .contains("No rule was stored");
    }

    @Test
    void noTwoRulesShareAnId() {
        Stream<Rule<?>> rules = Detectors.KINDS.stream().flatMap(kind -> kind.rules().stream());

        assertThat(rules.distinct().map(Rule::id)).doesNotHaveDuplicates();
    }

    @Test
    void aStepOnTheWayToAFindingIsNoNearMiss() throws IOException {
        Path input = Scene.boot(
                folder,
                new Service(1, 10_000)
                        .traffic(0, 10_000, 100)
                        .backlogs(ms -> 128)
                        .segments());

        assertThat(CliRun.ok("analyze", input, "--explain").out()).contains("accept_queue_full", "No rule came within");
    }
}
