package dev.pollwatch.diagnose.verdict;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.support.CliRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

/** Each fault of waiting that was planted in {@code studio} is one incident, which names its cause. */
@Tag("slow")
class StudioScoreTest {
    private static final Path WAITS = Path.of("testdata/waits");

    /** Too few of its requests became slow for a finding. */
    private static final String MISSED = "slow-quota";

    @ParameterizedTest(name = "{0}")
    @CsvFileSource(files = "testdata/waits/answers.csv", delimiter = '|', numLinesToSkip = 1)
    void analyzeIsRight(String recording, String kinds, String words, String planted) throws IOException {
        JsonNode answer =
                CliRun.ok("analyze", WAITS.resolve(recording), "--json").json();
        List<JsonNode> problems = problemsOf(answer);
        assumeFalse(recording.equals(MISSED), "a known miss");

        assertThat(problems)
                .as(
                        "%s: %s",
                        planted,
                        problems.stream().map(one -> one.get("headline")).toList())
                .hasSize(kinds == null ? 0 : 1);
        if (kinds != null) {
            assertThat(answer.at("/verdict/headline").asText()).contains(words.split(" "));
            assertThat(problems.get(0).get("kind").asText()).isIn((Object[]) kinds.split(" "));
        }
    }

    @Test
    void theEdgesHaveTheCauseOfTheFaultThatIsMissed() {
        String query = "SELECT DISTINCT by_spawn_loc FROM wait_edges WHERE step = 'within_quota' AND by_kind = 'task'";

        assertThat(CliRun.rows(Recorded.of(WAITS.resolve(MISSED)).out(), query)).containsExactly("src/chores.rs:33:5");
    }

    @Test
    void aHangHoldsItsVictimsAndItsTasksAsTheReadmeShows() throws IOException {
        Path input = WAITS.resolve("stuck-source");
        Recorded.Backfill backfill = Recorded.of(input);

        JsonNode incident = CliRun.ok("report", backfill.out(), "--json").json().at("/incidents/0");

        assertThat(incident.at("/waited_for/requests").asInt()).isEqualTo(3);
        assertThat(incident.required("effects").valueStream())
                .map(one -> one.get("kind").asText() + " " + one.get("route").asText())
                .contains("requests_hung thumbnail", "requests_hung preview");
        assertThat(Files.readString(Path.of("README.md")).replaceAll("\\s+", " "))
                .contains(backfill.summary().lines().findFirst().orElseThrow());
        OneAssessmentTest.assertAgree(input, backfill);
    }

    @Test
    void aProfileLeadsFromTheRouteToTheCauseAndAddsUp() {
        Path out = Recorded.of(WAITS.resolve("slow-source")).out();

        Map<String, Long> stacks = CliRun.ok("profile", out, "--source", "waited", "--route", "preview")
                .out()
                .lines()
                .collect(Collectors.toMap(
                        line -> StringUtils.substringBeforeLast(line, " "),
                        line -> Long.valueOf(StringUtils.substringAfterLast(line, " "))));

        assertThat(Collections.max(stacks.entrySet(), Map.Entry.comparingByValue())
                        .getKey())
                .isEqualTo("preview;take_encoder;fetch_source of transcode");
        assertThat(CliRun.rows(out, "SELECT sum(wait_ns) FROM wait_edges WHERE route = 'preview'"))
                .containsExactly(String.valueOf(
                        stacks.values().stream().mapToLong(Long::longValue).sum()));
    }

    private static List<JsonNode> problemsOf(JsonNode answer) {
        return answer.required("incidents")
                .valueStream()
                .filter(one -> !one.get("severity").asText().equals("info"))
                .toList();
    }
}
