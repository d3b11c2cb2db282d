package dev.pollwatch.diagnose.verdict;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pollwatch.base.text.Json;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.Outside;
import dev.pollwatch.support.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.assertj.core.api.SoftAssertions;
import org.assertj.core.api.ThrowingConsumer;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each fault that was planted in {@code storefront} gets the right answer from every command. */
@Tag("slow")
class StorefrontScoreTest {
    private static final long WINDOW_NS = 2_000_000_000L;
    private static final long LEAKED_BYTES = 59 << 20;
    private static final String[] WINDOW = {"--window", "2s"};
    private static final Map<String, Boolean> SCORE = new LinkedHashMap<>();

    /** A recording, and what to expect of an assessment. A trend needs short windows. */
    record Fault(String name, String blame, boolean trend, ThrowingConsumer<Answer> check) {
        @Override
        public String toString() {
            return name;
        }
    }

    record Answer(JsonNode json, Path recording) {
        List<JsonNode> problems() {
            return json.required("incidents")
                    .valueStream()
                    .filter(one -> !one.get("severity").asText().equals("info"))
                    .toList();
        }

        JsonNode first(String kind) {
            assertThat(problems()).isNotEmpty();
            assertThat(problems().get(0).get("kind").asText()).isEqualTo(kind);
            return problems().get(0);
        }

        String headline() {
            return json.at("/verdict/headline").asText();
        }

        /** Each change as "route step". All must have begun within a window of the onset. */
        List<String> changes() throws IOException {
            String truth =
                    Files.readAllLines(recording.resolve("web-1.truth.tsv")).get(0);
            long onsetNs = Long.parseLong(StringUtils.substringAfterLast(truth, " ")) * 1_000_000;
            assertThat(json.required("changes"))
                    .allSatisfy(change ->
                            assertThat(change.get("since_ns").asLong()).isCloseTo(onsetNs, Offset.offset(WINDOW_NS)));
            return json.required("changes")
                    .valueStream()
                    .map(change -> change.get("route").asText() + " "
                            + change.get("step").asText())
                    .toList();
        }
    }

    static Stream<Fault> faults() {
        return Stream.of(
                new Fault("two-faults", "code", false, StorefrontScoreTest::twoFaults),
                new Fault("two-faults-line-tables", "code", false, StorefrontScoreTest::twoFaults),
                new Fault("mutex", "code", false, answer -> {
                    assertThat(answer.problems())
                            .anySatisfy(
                                    one -> assertThat(one.toString()).contains("reprice_holding_the_lock", "/cart"));
                    assertThat(answer.problems()).anySatisfy(StorefrontScoreTest::waitsInReadPrices);
                }),
                new Fault(
                        "mutex-short",
                        "code",
                        false,
                        answer -> assertThat(answer.problems()).anySatisfy(StorefrontScoreTest::waitsInReadPrices)),
                new Fault(
                        "busy-loop",
                        "code",
                        false,
                        answer -> assertThat(
                                        answer.first("busy_loop").get("route").asText())
                                .isEqualTo("/export")),
                new Fault("memory-leak", "code", true, answer -> {
                    assertThat(answer.first("memory_growth").get("worst").asLong())
                            .isCloseTo(LEAKED_BYTES, withinPercentage(30));
                    assertThat(answer.headline()).contains("leak_cart_snapshot");
                }),
                new Fault("small-pool", "waiting", true, answer -> {
                    assertThat(answer.changes())
                            .containsExactlyInAnyOrder(
                                    "/products pool_acquire",
                                    "/search pool_acquire",
                                    "/cart pool_acquire",
                                    "/checkout pool_acquire");
                    assertThat(answer.problems())
                            .singleElement()
                            .extracting(one -> one.at("/waited_for/step").asText())
                            .isEqualTo("db");
                }),
                new Fault(
                        "slow-downstream",
                        "waiting",
                        true,
                        answer -> assertThat(answer.changes()).containsExactly("/checkout payment")),
                new Fault("blocking-pool", "waiting", true, answer -> {
                    assertThat(answer.changes()).containsExactlyInAnyOrder("/checkout audit", "/thumbnail read_image");
                    assertThat(answer.headline()).contains("the blocking pool");
                    assertThat(answer.problems()).hasSize(1);
                }),
                new Fault(
                        "crowded",
                        "machine",
                        false,
                        answer -> assertThat(answer.problems())
                                .allMatch(one -> one.get("function").isNull())),
                new Fault(
                        "paused",
                        "machine",
                        false,
                        answer -> assertThat(answer.first("process_paused")
                                        .get("worst")
                                        .asLong())
                                .isCloseTo(3_000_000_000L, withinPercentage(10))),
                new Fault("healthy", "none", false, answer -> {
                    assertThat(answer.problems()).isEmpty();
                    assertThat(answer.json().required("changes")).isEmpty();
                }));
    }

    private static void twoFaults(Answer answer) {
        List<JsonNode> polls = answer.problems().stream()
                .filter(one -> one.get("kind").asText().equals("long_poll"))
                .toList();
        assertThat(polls)
                .extracting(
                        one -> one.get("route").asText(),
                        one -> one.get("cause").asText())
                .containsExactlyInAnyOrder(tuple("/checkout", "off_cpu"), tuple("/search", "cpu"));
        for (JsonNode one : polls) {
            boolean sleeps = one.get("route").asText().equals("/checkout");
            assertThat(one.get("headline").asText())
                    .contains(sleeps ? "read_fraud_rules_synchronously" : "rank_results_on_the_worker");
            assertThat(one.get("occurrences").asInt()).isCloseTo(sleeps ? 33 : 49, withinPercentage(10));
        }
    }

    private static void waitsInReadPrices(JsonNode incident) {
        assertThat(incident.get("kind").asText()).isEqualTo("lock_contention");
        assertThat(incident.get("message").asText()).contains("read_prices");
    }

    private static Path recording(String name) {
        Path own = Path.of("testdata/requests", name);
        return Files.isDirectory(own)
                ? own
                : Outside.folder("pollwatch.test.recordings").resolve("traces/storefront/" + name);
    }

    @ParameterizedTest
    @MethodSource("faults")
    void analyzeBackfillAndReportAreRight(Fault fault) throws IOException {
        Path input = recording(fault.name);
        SCORE.put(fault.name, false);
        Recorded.Backfill backfill = Recorded.of(input, WINDOW);
        Map<String, String> answers = new LinkedHashMap<>();
        answers.put(
                "report",
                Json.compact(CliRun.ok("report", backfill.out(), "--json").json()));
        answers.put(
                "analyze",
                CliRun.ok("analyze", input, "--json", "--window", "2s").out());
        if (!fault.trend) {
            answers.put(
                    "analyze with the default window",
                    CliRun.ok("analyze", input, "--json").out());
        }
        SoftAssertions softly = new SoftAssertions();
        for (Map.Entry<String, String> command : answers.entrySet()) {
            for (String line : command.getValue().lines().toList()) {
                Answer answer = new Answer(new ObjectMapper().readTree(line), input);
                softly.assertThat(answer.json.at("/verdict/blame").asText())
                        .as("%s: %s", command.getKey(), answer.headline())
                        .isEqualTo(fault.blame);
                softly.assertThatCode(() -> fault.check.accept(answer))
                        .as(command.getKey())
                        .doesNotThrowAnyException();
            }
        }
        softly.assertAll();
        OneAssessmentTest.assertAgree(input, backfill, WINDOW);
        SCORE.put(fault.name, true);
    }

    @Test
    void theSlowerReleaseRegressesInItsOneRoute() throws IOException {
        Path input = recording("releases");
        SCORE.put("releases", false);
        for (Recorded.Backfill backfill :
                List.of(Recorded.of(input, WINDOW), Recorded.of(input, "--detail", "notable"))) {
            JsonNode release = compare(backfill, "application.version=1.0.0", "application.version=1.1.0");
            assertThat(release.get("verdict").asText()).isEqualTo("regressed");
            assertThat(release.get("changes").findValuesAsText("route")).containsOnly("/invoice");
            assertThat(release.get("changes").findValuesAsText("function"))
                    .anyMatch(name -> name.startsWith("storefront::"));
            assertThat(compare(backfill, "host=old-1", "host=old-2")
                            .get("verdict")
                            .asText())
                    .isNotEqualTo("regressed");
            assertThat(compare(backfill, "host=old-2", "host=old-1")
                            .get("verdict")
                            .asText())
                    .isNotEqualTo("regressed");
            assertThat(CliRun.ok("report", backfill.out(), "--host", "old-1", "--host", "old-2")
                            .out())
                    .startsWith("HEALTHY");
        }
        SCORE.put("releases", true);
    }

    private static JsonNode compare(Recorded.Backfill backfill, String before, String after) throws IOException {
        return CliRun.ok("compare", backfill.out(), "--before", before, "--after", after, "--json")
                .json();
    }

    @Test
    void watchRaisesTheSameFindings(@TempDir Path out) throws Exception {
        Path all = Outside.folder("pollwatch.test.recordings").resolve("traces/storefront");
        SCORE.put("watch", false);
        String query = """
                SELECT concat_ws(' ', boot_id, kind, severity, subject, route, function, sum(occurrences), max(worst))
                FROM findings GROUP BY boot_id, kind, severity, subject, route, function""";
        List<String> expected = new ArrayList<>();
        for (String name :
                Stream.concat(faults().map(Fault::name), Stream.of("releases")).toList()) {
            expected.addAll(
                    OutputDigest.query(Recorded.of(recording(name), WINDOW).out(), query));
        }
        try (TestCluster cluster = new TestCluster();
                TestCluster.Job job = cluster.watch(
                        all,
                        out,
                        "pollwatch.window=2s",
                        "pollwatch.detail=notable",
                        "pollwatch.from=2026-01-01",
                        "pollwatch.watch.flush-after=1s")) {
            job.commitUntilEqual(
                    expected.stream().sorted().toList(),
                    () -> OutputDigest.count(out, Table.FINDINGS) == 0
                            ? List.of()
                            : OutputDigest.query(out, query).stream().sorted().toList());
        }
        SCORE.put("watch", true);
    }

    @Test
    void theFirstTenLinesNameBothFaultsAsTheReadmeShows() throws IOException {
        Path input = recording("two-faults");
        Recorded.Backfill backfill = Recorded.of(input, WINDOW);
        for (String summary : List.of(
                CliRun.ok("analyze", input).out(),
                backfill.summary(),
                CliRun.ok("report", backfill.out()).out())) {
            assertThat(summary.lines().limit(10).collect(Collectors.joining("\n")))
                    .contains("/checkout", "read_fraud_rules_synchronously", "/search", "rank_results_on_the_worker");
            assertThat(Files.readString(Path.of("README.md")))
                    .contains(summary.lines()
                            .filter(line -> line.matches("WARNING.*|  Also.*"))
                            .limit(2)
                            .toList());
            assertThat(summary.lines()).allMatch(line -> line.length() <= 200);
        }
    }

    @AfterAll
    static void printScore() {
        System.out.println("storefront: "
                + Collections.frequency(SCORE.values(), true)
                + " of "
                + SCORE.size()
                + " right "
                + SCORE);
    }
}
