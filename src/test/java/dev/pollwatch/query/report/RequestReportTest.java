package dev.pollwatch.query.report;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static dev.pollwatch.query.SyntheticOutput.START_NS;
import static dev.pollwatch.query.SyntheticOutput.WINDOW_NS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.HostileOutput;
import dev.pollwatch.query.SyntheticOutput;
import dev.pollwatch.query.page.Graph;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Part;
import dev.pollwatch.support.CliRun;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RequestReportTest {
    @TempDir
    Path folder;

    private SyntheticOutput.Process host;

    /** A request to /cart waits 30 ms for a worker, which a poll in /search holds. */
    @BeforeEach
    void writeOutput() throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            host = out.process("a");
            out.add(host.segment(0, 1).set("attributes_listed", List.of("user")));
            out.add(host.polls(0, "x", Map.of(MS, 10L), Map.of(MS, 10L)));
            out.add(host.requests(0, "/cart", 1, Part.DELAY, 40 * MS));
            out.add(host.requests(0, "/search", 1, Part.RUNNING, 32 * MS));
            out.add(span(1, null, "request", "/cart", 0, 40)
                    .set("delay_ns", 30 * MS)
                    .set("held_up_ns", 30 * MS)
                    .set("held_up_from_ns", START_NS + 5 * MS)
                    .set("held_up_worker_id", 0L)
                    .set("attributes", Map.of("user", HostileOutput.NAME)));
            out.add(span(4, 1L, "render", "/cart", 38, 40));
            out.add(span(2, 1L, "db", "/cart", 1, 38));
            out.add(span(3, 2L, "acquire", "/cart", 2, 4));
            out.add(span(9, null, "request", "/search", 4, 36)
                    .set("request_id", 9L)
                    .set("task_id", 2L)
                    .set("running_ns", 30 * MS));
            out.add(times(host.row(Table.POLLS, 0), 5, 35)
                    .set("duration_ns", 30 * MS)
                    .set("task_id", 2L)
                    .set("spawn_loc", "x")
                    .set("end_proven", true));
            out.add(times(host.longPoll(0, "x", 30 * MS), 5, 35)
                    .set("route", "/search")
                    .set("function", "shop::rank"));
            out.add(dumps(5, "Acquire::poll").set("function", "shop::acquire"));
            out.add(dumps(50, "TcpStream::poll_read"));
            out.add(host.row(Table.PROCESS_WINDOWS, 0)
                    .set("measured_ns", WINDOW_NS)
                    .set("user_cpu_ns", WINDOW_NS / 4)
                    .set("system_cpu_ns", WINDOW_NS / 4)
                    .set("max_rss_bytes", 7_000_000L));
            out.add(heap(host, "/cart", "shop::leak", 900).set("freed_bytes", 100L));
            out.add(heap(host, "/search", "shop::scratch", 500).set("freed_bytes", 500L));
            out.add(heap(out.process("b"), "/cart", "shop::untracked", 70));
        }
    }

    private Row span(long id, Long parent, String name, String route, long fromMs, long toMs) {
        return times(host.row(Table.SPANS, 0), fromMs, toMs)
                .set("span_id", id)
                .set("parent_id", parent)
                .set("request_id", 1L)
                .set("name", name)
                .set("route", route)
                .set("task_id", 1L)
                .set("elapsed_ns", (toMs - fromMs) * MS)
                .set("start_proven", true);
    }

    private static Row times(Row row, long fromMs, long toMs) {
        return row.set("start_ns", START_NS + fromMs * MS).set("end_ns", START_NS + toMs * MS);
    }

    private Row dumps(long dumps, String awaits) {
        return host.row(Table.WAIT_WINDOWS, 0)
                .set("route", "/cart")
                .set("step", "acquire")
                .set("awaits", awaits)
                .set("stack_id", host.stack(awaits))
                .set("dumps", dumps);
    }

    private static Row heap(SyntheticOutput.Process process, String route, String function, long bytes) {
        return process.row(Table.HEAP_WINDOWS, 0)
                .set("route", route)
                .set("stack_id", process.stack(function))
                .set("allocated_bytes", bytes);
    }

    @Test
    void aSlowRequestHasItsWaterfallAndThePollThatHeldItUp() throws IOException {
        JsonNode requests = CliRun.ok("report", folder, "--json").json().required("slowest_requests");
        assertThat(requests.at("/0/spans").valueStream())
                .extracting(
                        span -> span.get("name").asText(),
                        span -> span.get("depth").asInt(),
                        span -> span.get("offset_ns").asLong() / MS)
                .containsExactly(
                        tuple("request", 0, 0L), tuple("db", 1, 1L), tuple("acquire", 2, 2L), tuple("render", 1, 38L));
        assertThat(requests.at("/0/spans/0/attributes/user").asText()).isEqualTo(HostileOutput.NAME);
        assertThat(CliRun.ok("report", folder).out())
                .contains(
                        "Held up by another task's poll of 30.0 ms in /search, in shop::rank",
                        "Held up by its own poll of 30.0 ms",
                        "..##" + ".".repeat(36))
                .doesNotContainPattern(HostileOutput.controlCharacters());
    }

    @Test
    void aPollHoldsUpARequestFromTheLengthThatItsRunCalledLong() throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            // A later run read the end of /cart, and not that of /search.
            out.add(host.segment(0, 1).set("start_ns", START_NS + 38 * MS).set("long_poll_ns", 50 * MS));
        }

        assertThat(CliRun.ok("report", folder).out())
                .contains("Held up by its own poll")
                .doesNotContain("Held up by another task's poll");
    }

    @Test
    void aStepsWaitsLeaveOutTheIdleConnectionAndResourcesAreShown() {
        assertThat(CliRun.ok("report", folder).out())
                .contains("Acquire::poll in shop::acquire", "0.50 cores", "6.68 MiB")
                .doesNotContain("TcpStream");
    }

    @Test
    void aRouteNarrowsIncidentsAndRequestsAndATypoIsNamed() throws IOException {
        CliRun run = CliRun.ok("report", folder, "--json", "--route", "/cart", "--route", "/typo");
        for (String list : List.of("routes", "slowest_requests", "waits")) {
            assertThat(run.json().get(list).valueStream())
                    .extracting(one -> one.get("route").asText())
                    .containsOnly("/cart");
        }
        assertThat(run.json().at("/slowest_requests/0/held_up_by/route").asText())
                .isEqualTo("/search");
        assertThat(run.json().required("incidents")).isEmpty();
        assertThat(run.err()).hasLineCount(1).contains("--route /typo matches nothing");
    }

    @Test
    void theLiveHeapCountsWhatCameBeforeTheFirstFreeOnThePageAsInAProfile() throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            out.add(heap(out.process("a"), "/cart", "shop::leak", 3000));
        }
        assertThat(CliRun.ok("profile", folder, "--source", "heap").out().lines())
                .containsExactly("shop::leak 3800");
        try (Database database = Database.open(new OutputFolder(folder.toString()), Scope.ALL, folder)) {
            assertThat(Graph.HEAP.read(database, null).total()).isEqualTo(3800);
        }
    }

    @Test
    void profilesGiveBytesAndDumps() {
        assertThat(CliRun.ok("profile", folder, "--source", "alloc", "--route", "/cart")
                        .out()
                        .lines())
                .containsExactly("shop::leak 900", "shop::untracked 70");
        CliRun heap = CliRun.ok("profile", folder, "--source", "heap");
        assertThat(heap.out().lines()).containsExactly("shop::leak 800");
        assertThat(heap.err()).contains("1 process with no recorded free", "800 B still live");
        assertThat(CliRun.ok("profile", folder, "--source", "wait").out()).contains("Acquire::poll 5\n");
        assertThat(CliRun.refused("profile", folder, "--source", "heap", "--in-poll"))
                .contains("--route");
    }
}
