package dev.pollwatch.query.compare;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pollwatch.query.SyntheticOutput;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Part;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.Outside;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompareRoutesTest {
    @TempDir
    Path folder;

    /** Two hosts serve /list, and 1% of /rare, which spends all but 1 ms in the step tax. */
    private void release(int release, long load, long pollsPerWindow, long taxNs) throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            for (String name : List.of("a", "b")) {
                SyntheticOutput.Process host = out.process("shop", name, "boot" + release);
                out.add(host.segment(100 * release, 6).set("metadata", Map.of("v", "" + release)));
                for (int window = 100 * release; window < 100 * release + 6; window++) {
                    out.add(host.polls(window, "x", Map.of(MS, pollsPerWindow), Map.of()));
                    out.add(host.worker(window, 0, 0));
                    out.add(host.requests(window, "/list", 990 * load, Part.WAITING, 9 * MS));
                    out.add(host.requests(window, "/rare", 10 * load, Part.WAITING, MS + taxNs));
                    out.add(host.spans(window, "/rare", "tax", "request", 10 * load, Part.WAITING, taxNs));
                }
            }
        }
    }

    private JsonNode compare(Object... flags) throws IOException {
        return CliRun.ok(ArrayUtils.addAll(
                        new Object[] {"compare", folder, "--before", "v=1", "--after", "v=2", "--json"}, flags))
                .json();
    }

    @Test
    void aRareRouteIsJudgedOnItsOwnAndMorePollsAreNoMoreLoad() throws IOException {
        release(1, 1, 2000, MS);
        release(2, 1, 20_000, 5 * MS);

        assertThat(compare().get("verdict").asText()).isEqualTo("regressed");
        assertThat(compare().get("load_ratio").asDouble()).isEqualTo(1);
        assertThat(compare().get("changes").valueStream())
                .extracting(
                        change -> change.get("route").asText(),
                        change -> change.get("step").asText())
                .containsExactly(tuple("/rare", "null"), tuple("/rare", "tax"));
        assertThat(compare("--route", "/list").get("verdict").asText()).isEqualTo("unchanged");
        assertThat(compare("--route", "/typo").get("verdict").asText()).isEqualTo("inconclusive");
    }

    /** Two hosts of a release, whose windows have the rows that a function gives. */
    private void release(int release, BiFunction<SyntheticOutput.Process, Integer, List<Row>> rows) throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            for (String name : List.of("a", "b")) {
                SyntheticOutput.Process host = out.process("shop", name, "boot" + release);
                out.add(host.segment(100 * release, 6).set("metadata", Map.of("v", "" + release)));
                for (int window = 100 * release; window < 100 * release + 6; window++) {
                    out.add(host.polls(window, "x", Map.of(MS, 1000L), Map.of()));
                    out.add(host.worker(window, 0, 0));
                    rows.apply(host, window).forEach(out::add);
                }
            }
        }
    }

    private List<String> regressions() throws IOException {
        return compare()
                .get("changes")
                .valueStream()
                .filter(change -> change.get("verdict").asText().equals("regressed"))
                .map(change -> change.get("metric").asText())
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"1, ''", "10, failure_rate"})
    void aCanaryWithATwentiethOfTheTrafficMayNotFailMore(long failures, String regressed) throws IOException {
        release(
                1,
                (host, window) -> List.of(host.requests(window, "/a", 2000, Part.WAITING, 9 * MS)
                        .set("with_status", 2000L)
                        .set("failures", 20L)));
        release(
                2,
                (host, window) -> List.of(host.requests(window, "/a", 100, Part.WAITING, 9 * MS)
                        .set("with_status", 100L)
                        .set("failures", failures)));

        assertThat(String.join(" ", regressions())).isEqualTo(regressed);
    }

    @Test
    void norMayItAddAQueryPerRowThoughEachIsFaster() throws IOException {
        release(
                1,
                (host, window) -> List.of(
                        host.requests(window, "/a", 2000, Part.WAITING, 9 * MS),
                        host.spans(window, "/a", "db", "request", 2000, Part.WAITING, 6 * MS)));
        release(
                2,
                (host, window) -> List.of(
                        host.requests(window, "/a", 100, Part.WAITING, 9 * MS),
                        host.spans(window, "/a", "db", "request", 600, Part.WAITING, MS)));

        assertThat(regressions()).containsExactly("calls_per_request");
    }

    @Test
    void aRouteOfWhichNoRequestEndsRegresses() throws IOException {
        release(1, (host, window) -> List.of(host.requests(window, "/a", 50, Part.WAITING, 9 * MS)));
        release(
                2,
                (host, window) -> List.of(host.row(Table.OPEN_REQUESTS, window)
                        .set("route", "/a")
                        .set("requests", 8L)
                        .set("oldest_start_ns", SyntheticOutput.START_NS + 200 * SyntheticOutput.WINDOW_NS)));

        assertThat(regressions()).containsExactly("hung_rate");
    }

    @Test
    void oneOldRequestAmongTheUsualOnesInFlightIsNoHang() throws IOException {
        for (int release : List.of(1, 2)) {
            release(
                    release,
                    (host, window) -> List.of(
                            host.requests(window, "/a", 100, Part.WAITING, 900 * MS),
                            host.row(Table.OPEN_REQUESTS, window)
                                    .set("route", "/a")
                                    .set("requests", 20L)
                                    .set(
                                            "oldest_start_ns",
                                            SyntheticOutput.START_NS
                                                    + (release == 1 ? window + 1 : 200) * SyntheticOutput.WINDOW_NS)));
        }

        assertThat(regressions()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"20, throughput p50_latency", "10, ''"})
    void fewerRequestsAreLostThroughputOnlyIfAsManyAreInFlight(long takesMs, String regressed) throws IOException {
        release(1, (host, window) -> List.of(host.requests(window, "/a", 80, Part.WAITING, 10 * MS)));
        release(2, (host, window) -> List.of(host.requests(window, "/a", 40, Part.WAITING, takesMs * MS)));

        assertThat(String.join(" ", regressions())).isEqualTo(regressed);
    }

    @ParameterizedTest
    @CsvSource({"fast-errors, failure rate", "hang-live, hung requests"})
    @Tag("slow")
    void aRecordedReleaseThatFailsOrHangsIsStopped(String fault, String measure) throws IOException {
        Path orders = Outside.folder("pollwatch.test.recordings").resolve("traces/services/orders");
        List<String> boots = new ArrayList<>();
        for (String recording : List.of("healthy", fault)) {
            CliRun.ok("backfill", orders.resolve(recording), "--out", folder);
            OutputDigest.query(folder, "SELECT DISTINCT boot_id FROM segments").stream()
                    .filter(boot -> !boots.contains(boot))
                    .forEach(boots::add);
        }
        CliRun run = CliRun.of(
                "compare",
                folder,
                "--before",
                "boot_id=" + boots.get(0),
                "--after",
                "boot_id=" + boots.get(1),
                "--fail-on-regression");

        assertThat(run.exitCode()).isEqualTo(3);
        assertThat(run.out()).containsPattern("regressed +GET /quote/\\{id} +" + measure);
    }

    @Test
    void moreRequestsMayExplainALongerWait() throws IOException {
        release(1, 1, 2000, MS);
        release(2, 2, 4000, 2 * MS);
        assertThat(compare().get("load_ratio").asDouble()).isEqualTo(2);
        assertThat(compare().get("changes")).isEmpty();
    }
}
