package dev.pollwatch.query.compare;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static dev.pollwatch.query.SyntheticOutput.histogram;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.query.HostileOutput;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.query.SyntheticOutput;
import dev.pollwatch.support.CliRun;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class CompareTest {
    private static final String LOCATION = "src/a.rs:10:5";
    private static final Map<Long, Long> USUAL = histogram(2000, 50_000, 0.3);
    private static final Map<Long, Long> DELAYS = histogram(2000, MS, 0.3);

    @TempDir
    Path folder;

    private static JsonNode releases(String before, String after) throws IOException {
        return CliRun.ok("compare", Recorded.releases(), "--before", before, "--after", after, "--json")
                .json();
    }

    private static String verdict(JsonNode comparison) {
        return comparison.get("verdict").asText();
    }

    /** Each change as "verdict metric location function". */
    private static List<String> changes(JsonNode comparison) {
        return comparison
                .get("changes")
                .valueStream()
                .map(change -> Stream.of("verdict", "metric", "spawn_loc", "function")
                        .map(key -> change.get(key).asText())
                        .collect(Collectors.joining(" ")))
                .toList();
    }

    @Test
    void theCostlierReleaseIsRegressedAtItsLocationAndFunction() throws IOException {
        JsonNode comparison = releases("application.version=1.0.0", "application.version=1.1.0");

        assertThat(verdict(comparison)).isEqualTo("regressed");
        assertThat(changes(comparison))
                .startsWith("regressed cost_per_poll src/service.rs:29:17 null")
                .contains("regressed cpu_per_poll src/service.rs:29:17 shop::service::price_order");
        JsonNode cost = comparison.at("/changes/0");
        assertThat(cost.get("ratio").asDouble())
                .isBetween(2.5, 4.5)
                .isStrictlyBetween(
                        cost.at("/interval/low").asDouble(),
                        cost.at("/interval/high").asDouble());
        assertThat(verdict(releases("application.version=1.1.0", "application.version=1.0.0")))
                .isEqualTo("improved");
    }

    @Test
    void twiceTheLoadIsNoChangeInEitherDirection() throws IOException {
        assertThat(verdict(releases("application.version=1.0.0", "application.version=1.0.1")))
                .isEqualTo("unchanged");
        assertThat(verdict(releases("application.version=1.0.1", "application.version=1.0.0")))
                .isEqualTo("unchanged");
    }

    @Test
    void oneHostDoesNotDifferFromTheOther() throws IOException {
        assertThat(changes(releases("host=api-1", "host=api-2"))).isEmpty();
        assertThat(changes(releases("host=api-2", "host=api-1"))).isEmpty();
    }

    @Test
    void aDependencyThatCostsMoreRegressesThoughItsRegistryMoved() throws IOException {
        String file = "/hyper-1.6.0/src/rt.rs:115:9";
        release(1, 3, 6, "/home/ci/.cargo/registry/src/mirror-6f17d22bba15001f" + file, USUAL, DELAYS);
        release(2, 3, 6, "/cargo/registry/src/mirror-1949cf8c6b5b557f" + file, histogram(2000, 125_000, 0.3), DELAYS);
        assertThat(CliRun.ok("compare", folder, "--before", "v=1", "--after", "v=2")
                        .out())
                .containsPattern("regressed +hyper-1.6.0/src/rt.rs:115:9 +cost per poll");
    }

    @Test
    void aRegistryThatMovedIsNoRegressionByItself() throws IOException {
        String file = "/hyper-1.6.0/src/rt.rs:115:9";
        release(1, 3, 6, "/home/ci/.cargo/registry/src/mirror-6f17d22b" + file, USUAL, DELAYS);
        release(2, 3, 6, "/cargo/registry/src/mirror-1949cf8c" + file, USUAL, DELAYS);
        JsonNode comparison = CliRun.ok("compare", folder, "--before", "v=1", "--after", "v=2", "--json")
                .json();
        assertThat(comparison.required("verdict").asText()).isEqualTo("unchanged");
    }

    @Test
    void theGateFailsOnlyOnARegression() {
        Function<String, CliRun> gate = version -> CliRun.of(
                "compare",
                Recorded.releases(),
                "--before",
                "application.version=1.0.0",
                "--after",
                "application.version=" + version,
                "--fail-on-regression");
        assertThat(gate.apply("1.1.0").exitCode()).isEqualTo(3);
        assertThat(gate.apply("1.0.1").exitCode()).isZero();
        assertThat(gate.apply("1.1").out())
                .contains("Verdict: inconclusive", "No polls match application.version=1.1.", "1.0.0, 1.0.1, 1.1.0");
    }

    /** Stores a release on some hosts. Release 1 has windows 0 on, and release 2 has 100 on. */
    private void release(
            int release, int hosts, int windows, String location, Map<Long, Long> durations, Map<Long, Long> delays)
            throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            int first = 100 * (release - 1);
            for (int host = 0; host < hosts; host++) {
                SyntheticOutput.Process process = out.process("shop", "h" + host, "boot" + release);
                out.add(process.segment(first, windows).set("metadata", Map.of("v", String.valueOf(release))));
                for (int window = first; window < first + windows; window++) {
                    out.add(process.polls(window, location, durations, delays));
                    out.add(process.worker(window, 0, 0));
                }
            }
        }
    }

    private JsonNode against(String location, Map<Long, Long> durations, Map<Long, Long> delays) throws IOException {
        release(1, 3, 4, LOCATION, USUAL, DELAYS);
        release(2, 3, 4, location, durations, delays);
        return compare("--before", "v=1", "--after", "v=2");
    }

    private JsonNode compare(String... flags) throws IOException {
        return CliRun.ok(Stream.concat(Stream.of("compare", folder, "--json"), Stream.of(flags))
                        .toArray())
                .json();
    }

    @Test
    void aLocationIsFollowedWhenItsLineMoves() throws IOException {
        JsonNode change =
                against("src/a.rs:14:5", histogram(2000, 100_000, 0.3), DELAYS).at("/changes/0");
        assertThat(change.get("spawn_loc").asText()).isEqualTo("src/a.rs:14:5");
        assertThat(change.get("moved_from").asText()).isEqualTo(LOCATION);
    }

    @Test
    void costlyNewCodeShowsInAllPolls() throws IOException {
        JsonNode comparison = against("src/new.rs:1:1", histogram(2000, 100_000, 0.3), DELAYS);
        assertThat(changes(comparison)).contains("regressed cost_per_poll null null");
        assertThat(comparison.get("notes").toString())
                .contains("Only after: src/new.rs:1:1", "Only before: " + LOCATION);
    }

    @Test
    void rareBlockingPollsShowInTheMeanAlone() throws IOException {
        Map<Long, Long> durations = new TreeMap<>(USUAL);
        durations.put(60 * MS, 2L);
        assertThat(changes(against(LOCATION, durations, DELAYS)))
                .containsExactly("regressed mean_duration " + LOCATION + " null", "regressed mean_duration null null");
    }

    @Test
    void longerDelaysAreARegressionUnderTheSameLoad() throws IOException {
        assertThat(changes(against(LOCATION, USUAL, histogram(2000, 3 * MS, 0.3))))
                .startsWith("regressed p99_delay " + LOCATION + " null");
    }

    @Test
    void longerDelaysAreExpectedUnderTwiceTheLoad() throws IOException {
        JsonNode comparison = against(LOCATION, histogram(4000, 50_000, 0.3), histogram(4000, 3 * MS, 0.3));
        assertThat(verdict(comparison)).isEqualTo("unchanged");
        assertThat(comparison.get("load_ratio").asDouble()).isBetween(1.99, 2.01);
    }

    @Test
    void oneWindowEachIsInconclusiveHoweverLargeTheDifference() throws IOException {
        release(1, 1, 1, LOCATION, USUAL, DELAYS);
        release(2, 1, 1, LOCATION, histogram(2000, 500_000, 0.3), DELAYS);
        JsonNode comparison = compare("--before", "v=1", "--after", "v=2");
        assertThat(verdict(comparison)).isEqualTo("inconclusive");
        assertThat(comparison.get("changes")).isEmpty();
    }

    @Test
    void repeatedKeysWidenASideAndOtherKeysNarrowIt() throws IOException {
        against(LOCATION, USUAL, DELAYS);
        JsonNode comparison = compare(
                "--before",
                "host=h0",
                "--before",
                "host=h1",
                "--before",
                "to=2026-01-05T10:00:25",
                "--after",
                "from=2026-01-05T10:00:25");
        assertThat(comparison.at("/before/windows").asInt()).isEqualTo(4);
        assertThat(comparison.get("notes").toString()).contains("Left out 2 windows that both sides select");
    }

    @Test
    void mistakesGetOneLine() throws IOException {
        against(LOCATION, USUAL, DELAYS);
        assertThat(CliRun.refused("compare", folder, "--before", "1.0", "--after", "v=2"))
                .contains("KEY=VALUE");
        assertThat(CliRun.refused("compare", folder, "--before", "v=2", "--after", "v=2"))
                .contains("same windows");
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            out.add(out.process("other", "h0", "boot").polls(0, LOCATION, USUAL, DELAYS));
        }
        assertThat(CliRun.refused("compare", folder, "--before", "host=h0", "--after", "host=h1"))
                .contains("other, shop", "--service");
    }

    @Test
    void hostileKeysValuesAndNamesStayText() throws IOException {
        String name = HostileOutput.NAME;
        assertThat(CliRun.ok(
                                "compare",
                                HostileOutput.write(folder),
                                "--before",
                                "host=b",
                                "--before",
                                "host=c",
                                "--after",
                                "host=" + name)
                        .out())
                .contains(
                        "Verdict: regressed",
                        "CPU per poll in " + Human.printable(ShortNames.function("app::" + HostileOutput.NAME)))
                .doesNotContainPattern(HostileOutput.controlCharacters());
        assertThat(CliRun.ok("compare", HostileOutput.write(folder), "--before", "host=b", "--after", "x']\"=" + name)
                        .out())
                .contains("No segment has the key x']\".");
    }

    @Test
    void aNewFunctionIsNamedAndNotTheHelperThatItCallsAndTwoServicesAreSaidToBeTwo() throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            for (String service : List.of("shop", "shop_next")) {
                SyntheticOutput.Process process = out.process(service, "a", "boot");
                boolean isNew = service.equals("shop_next");
                for (int window = 0; window < 24; window++) {
                    out.add(process.polls(window, "x.rs:1:1", histogram(2000, (isNew ? 4 : 1) * MS, 0.3), DELAYS));
                    out.add(process.worker(window, 0, MS));
                    out.add(process.samples(window, "x.rs:1:1", 200, "shop::hash", "shop::price", "main"));
                    if (isNew) {
                        out.add(process.samples(
                                window, "x.rs:1:1", 600, "shop::hash", "shop::audit", "shop::price", "main"));
                    }
                }
            }
        }
        JsonNode comparison = CliRun.ok(
                        "compare", folder, "--before", "service=shop", "--after", "service=shop_next", "--json")
                .json();

        assertThat(changes(comparison))
                .filteredOn(change -> change.contains("cpu_per_poll"))
                .containsExactly("regressed cpu_per_poll x.rs:1:1 shop::audit");
        assertThat(comparison.get("notes").toString()).contains("different services, shop and shop_next");
    }
}
