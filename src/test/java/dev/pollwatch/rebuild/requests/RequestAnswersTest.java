package dev.pollwatch.rebuild.requests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.ExpectedSpans;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.Outside;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The commands find what was planted in the requests of the storefront's recordings. */
@Tag("slow")
class RequestAnswersTest {
    private static final long WINDOW_NS = 2_000_000_000L;

    @ParameterizedTest
    @CsvSource({
        "small-pool, /cart pool_acquire; /checkout pool_acquire; /products pool_acquire; /search pool_acquire",
        "slow-downstream, /checkout payment",
        "blocking-pool, /checkout audit; /thumbnail read_image"
    })
    void aSlowdownHasItsRoutesItsStepsAndItsOnset(String name, String steps) throws IOException {
        Path recording = recording(name);
        String onset = Files.readAllLines(recording.resolve("web-1.truth.tsv")).get(0);
        long onsetNs = Long.parseLong(onset.replaceAll("\\D", "")) * 1_000_000;

        JsonNode changes = CliRun.ok("report", output(name), "--json").json().required("changes");

        assertThat(changes)
                .map(change ->
                        change.get("route").asText() + " " + change.get("step").asText())
                .containsExactlyInAnyOrder(steps.split("; "));
        for (JsonNode change : changes) {
            assertThat(change.get("since_ns").asLong()).isCloseTo(onsetNs, within(WINDOW_NS));
            assertThat(change.get("part").asText()).isEqualTo("waiting");
        }
        assertThat(CliRun.ok("analyze", recording, "--window", "2s", "--json")
                        .json()
                        .get("changes"))
                .isEqualTo(changes);
    }

    @Test
    void aHealthyServiceHasRoutesAndNoChange() throws IOException {
        JsonNode report = CliRun.ok("report", output("healthy"), "--json").json();

        assertThat(report.required("routes")).hasSize(7);
        assertThat(report.required("changes")).isEmpty();
    }

    @Test
    void aReleaseRegressesInItsRarestRouteAlone() throws IOException {
        JsonNode releases = compare("application.version=1.0.0", "application.version=1.1.0");
        JsonNode oldHosts = compare("host=old-1", "host=old-2");

        assertThat(releases.get("verdict").asText()).isEqualTo("regressed");
        assertThat(releases.get("changes"))
                .extracting(change -> change.get("route").asText())
                .containsOnly("/invoice");
        assertThat(oldHosts.get("verdict").asText()).isEqualTo("unchanged");
    }

    @Test
    void theHeapProfileHasTheLeak() {
        long leakedBytes = CliRun.ok("profile", output("memory-leak"), "--source", "heap")
                .out()
                .lines()
                .filter(stack -> stack.contains("leak_cart_snapshot"))
                .mapToLong(stack -> Long.parseLong(stack.substring(stack.lastIndexOf(' ') + 1)))
                .sum();

        assertThat(leakedBytes / (double) (59 << 20)).isBetween(0.7, 1.3);
    }

    @Test
    void aServiceWithoutSpansIsToldOnceHowToAddThem() {
        List<String> report = CliRun.ok("report", Recorded.fleet(), "--host", "web-2")
                .out()
                .lines()
                .toList();

        assertThat(report).filteredOn(line -> line.contains("tracing layer")).hasSize(1);
        assertThat(report).noneMatch(line -> line.matches("(Routes|Slowest requests).*"));
    }

    @Test
    void everyRecordingHasTheRequestsThatItsLoadGeneratorSent() throws IOException {
        List<Path> recordings = list(storefront());
        assertThat(recordings).isNotEmpty();
        for (Path recording : recordings) {
            Map<String, Long> counted = new TreeMap<>();
            LocalRun.of(recording).windows.stream()
                    .filter(row -> row.table() == Table.SPAN_WINDOWS && row.get("parent_name") == null)
                    .forEach(row ->
                            counted.merge(row.get("host") + " " + row.get("route"), row.number("spans"), Long::sum));

            assertThat(counted).as(recording.toString()).isNotEmpty().isEqualTo(sent(recording));
        }
    }

    /** The load generator's counts, by host and route. */
    private static Map<String, Long> sent(Path recording) throws IOException {
        Map<String, Long> sent = new TreeMap<>();
        for (Path truth : list(recording)) {
            if (Files.isRegularFile(truth)) {
                String host = truth.getFileName().toString().replace(".truth.tsv", "");
                Files.readAllLines(truth).stream()
                        .skip(2)
                        .map(line -> line.split("\t"))
                        .forEach(cells -> sent.merge(host + " " + cells[0], Long.valueOf(cells[2]), Long::sum));
            }
        }
        return sent;
    }

    private static JsonNode compare(String before, String after) throws IOException {
        return CliRun.ok("compare", output("releases"), "--before", before, "--after", after, "--json")
                .json();
    }

    private static Path output(String name) {
        return Recorded.of(recording(name), "--window", "2s").out();
    }

    private static Path recording(String name) {
        Path own = ExpectedSpans.REQUESTS.resolve(name);
        return Files.isDirectory(own) ? own : storefront().resolve(name);
    }

    private static Path storefront() {
        return Outside.folder("pollwatch.test.recordings").resolve("traces/storefront");
    }

    private static List<Path> list(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.sorted().toList();
        }
    }
}
