package dev.pollwatch.query.report;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static dev.pollwatch.query.SyntheticOutput.START_NS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.HostileOutput;
import dev.pollwatch.query.SyntheticOutput;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Part;
import dev.pollwatch.support.CliRun;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ApartTest {
    private static final int HOSTS = 4;
    private static final int REQUESTS = 100;

    @TempDir
    Path folder;

    /**
     * The last host has a new release, on which one tenant's requests are slow. Each host fails one request in twenty.
     */
    private void write(int storedPerHost, List<String> listed) throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            for (int host = 0; host < HOSTS; host++) {
                SyntheticOutput.Process process = out.process("h" + host);
                long slow = host == HOSTS - 1 ? 20 : 0;
                out.add(process.segment(0, 1)
                        .set("attributes_listed", listed)
                        .set("metadata", Map.of("app.version", slow > 0 ? "2" : "1")));
                out.add(process.requests(0, "/cart", REQUESTS, Part.WAITING, MS)
                        .set("with_status", (long) REQUESTS)
                        .set("failures", 5L)
                        .set("max_elapsed_ns", 90 * MS)
                        .set(
                                "elapsed_histogram",
                                slow > 0 ? Map.of(MS, REQUESTS - slow, 90 * MS, slow) : Map.of(MS, (long) REQUESTS)));
                for (long id = 0; id < storedPerHost; id++) {
                    long elapsedNs = id < slow ? 90 * MS : MS;
                    out.add(process.row(Table.SPANS, 0)
                            .set("span_id", id)
                            .set("request_id", id)
                            .set("route", "/cart")
                            .set("start_proven", true)
                            .set("start_ns", START_NS)
                            .set("end_ns", START_NS + elapsedNs)
                            .set("elapsed_ns", elapsedNs)
                            .set("failed", id % 20 == 19)
                            .set(
                                    "attributes",
                                    Map.of(
                                            "tenant",
                                            id < slow ? HostileOutput.NAME : "t" + id % 7,
                                            "region",
                                            "r" + id % 3)));
                }
            }
        }
    }

    private JsonNode apart() throws IOException {
        return CliRun.ok("report", folder, "--json", "--route", "/cart").json().required("apart");
    }

    @Test
    void theSlowRequestsHaveAHostAReleaseAndATenantAndTheFailingOnesNothing() throws IOException {
        write(REQUESTS, List.of("tenant", "region"));

        JsonNode apart = apart();

        assertThat(apart.at("/0/which").asText()).isEqualTo("failed");
        assertThat(apart.at("/0/traits")).isEmpty();
        assertThat(apart.at("/1/traits").valueStream())
                .extracting(
                        trait -> trait.get("kind").asText(),
                        trait -> trait.at("/values/0/value").asText(),
                        trait -> Math.round(100 * trait.get("rest_share").asDouble()))
                .containsExactly(
                        tuple("attribute", HostileOutput.NAME, 0L),
                        tuple("release", "2", 21L),
                        tuple("host", "h3", 21L));
        assertThat(CliRun.ok("report", folder, "--route", "/cart").out())
                .contains(
                        "What sets apart the 20 requests to /cart that took 83.9 ms or more, from 380 others",
                        "No host, release or stored attribute")
                .doesNotContainPattern(HostileOutput.controlCharacters());
    }

    @Test
    void withFewStoredRequestsHostsAreStillToldAndItSaysThatAttributesCannotBe() throws IOException {
        write(3, List.of("tenant"));

        JsonNode slow = apart().get(1);

        assertThat(slow.get("traits").findValuesAsText("kind")).containsExactly("release", "host");
        assertThat(slow.at("/notes/0").asText())
                .contains("--detail notable", "3 of these and 9 of the rest", "too little to tell");
    }

    @Test
    void anAttributeThatAnEarlierReleaseStoredAndThatIsPrivateNowIsNotShown() throws IOException {
        write(REQUESTS, null);

        assertThat(apart().at("/1/traits").findValuesAsText("kind")).containsExactly("release", "host");
    }

    @Test
    void ofABusyRouteOnlyTheStretchWithMostOfTheSelectedIsRead() throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            for (int window = 0; window < 2000; window++) {
                out.add(out.process("a")
                        .requests(window, "/cart", 50_000, Part.WAITING, MS)
                        .set("failures", window == 1234 ? 900L : 1L));
            }
        }
        try (Database database = Database.open(new OutputFolder(folder.toString()), Scope.ALL, folder)) {
            Focus focus = Focus.of(database, Selection.failing("/cart", null));

            assertThat(List.of(focus.requests(), focus.selected())).containsExactly(200_000L, 903L);
            assertThat(focus.isWhole()).isFalse();
        }
    }
}
