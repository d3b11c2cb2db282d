package dev.pollwatch.query.report;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static dev.pollwatch.query.SyntheticOutput.START_NS;
import static dev.pollwatch.query.SyntheticOutput.WINDOW_NS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.diagnose.verdict.Verdict;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.HostileOutput;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.query.SyntheticOutput;
import dev.pollwatch.query.page.Charts;
import dev.pollwatch.query.page.FlameGraph;
import dev.pollwatch.query.page.Graph;
import dev.pollwatch.query.page.HeatMap;
import dev.pollwatch.query.page.RouteTimeline;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Part;
import dev.pollwatch.support.CliRun;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.io.function.IOFunction;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ReportTest {
    private static final long SECOND = 1000 * MS;

    @TempDir
    Path folder;

    private SyntheticOutput out;
    private SyntheticOutput.Process host;

    @BeforeEach
    void startOutput() {
        out = new SyntheticOutput(folder);
        host = out.process("a");
    }

    private Report report() throws IOException {
        return read(database -> Report.read(database, false));
    }

    private <T> T read(IOFunction<Database, T> part) throws IOException {
        out.close();
        try (Database database = Database.open(new OutputFolder(folder.toString()), Scope.ALL, folder)) {
            return part.apply(database);
        }
    }

    private FlameGraph graph(Graph which) throws IOException {
        return read(database -> which.read(database, null));
    }

    @Test
    void theFleetLeadsWithItsFrozenRuntimeAtEitherDetail() {
        String all = CliRun.ok("report", Recorded.fleet()).out();
        String notable = CliRun.ok("report", Recorded.notableFleet()).out();

        assertThat(all.lines().findFirst().orElseThrow())
                .startsWith("CRITICAL (blame: code): a runtime stalled for 24.0 s")
                .endsWith("in shop::faults::wait_for_lock (from stuck), on web-4");
        assertThat(all)
                .contains(
                        " 1. critical stuck_worker on shop/web-4: 1 poll",
                        "load_tax_table",
                        "render_invoice",
                        "task_leak on shop/web-3")
                .doesNotContain("notable");
        assertThat(notable).contains("--detail notable");
        assertThat(notable.replaceAll(".*--detail notable.*\\n.*\\n", "")).isEqualTo(all);
    }

    @Test
    void incidentsAreRankedByHarmAndNotByDuration() throws IOException {
        out.add(host.longPoll(0, "harmless", 30 * MS).set("runtime_stalled_ns", 30 * MS));
        out.add(host.longPoll(1, "held up 500", 12 * MS).set("others_waited_ns", 500 * 6 * MS));
        out.add(host.longPoll(2, "froze", SECOND).set("longest_stall_ns", SECOND));
        // Short stalls that only add up to a second over many windows are no frozen runtime.
        IntStream.range(3, 50)
                .forEach(window ->
                        out.add(host.longPoll(window, "harmless", 30 * MS).set("runtime_stalled_ns", 30 * MS)));

        assertThat(report().assessment().incidents())
                .extracting(Incident::spawnLoc)
                .containsExactly("froze", "held up 500", "harmless");
    }

    @Test
    void aStuckPollCountsOnceAndIncidentsSpanHosts() throws IOException {
        for (int second = 1; second <= 2; second++) {
            out.add(host.longPoll(0, "x", second * SECOND)
                    .set("kind", "stuck_worker")
                    .set("finding_id", "stuck")
                    .set("occurrences", second == 1 ? 1L : 0L)
                    .set("worker_lost_ns", SECOND)
                    .set("runtime_stalled_ns", SECOND));
        }
        out.add(host.longPoll(0, "x", 3 * SECOND)
                .set("runtime_stalled_ns", 3 * SECOND)
                .set("longest_stall_ns", 3 * SECOND));
        out.add(out.process("b").longPoll(5, "x", 500 * MS));

        assertThat(report().assessment().incidents()).singleElement().satisfies(incident -> {
            assertThat(incident.title()).isEqualTo("Frozen runtime");
            assertThat(incident.hosts()).containsExactly("a", "b");
            assertThat(incident.occurrences()).isEqualTo(2);
            assertThat(incident.runtimeStalledNs()).isEqualTo(3 * SECOND);
            assertThat(incident.workerLostNs()).isEqualTo(3500 * MS);
        });
    }

    @Test
    void aHostThatIsStillFrozenStandsOut() throws IOException {
        for (String name : List.of("a", "b", "c")) {
            out.add(out.process(name).polls(0, "x", Map.of(60 * MS, 1L), Map.of()));
        }
        out.add(host.longPoll(0, "x", 9 * SECOND).set("kind", "stuck_worker"));

        assertThat(report().outliers().hosts())
                .extracting(one -> one.host() + " " + one.value())
                .containsExactly("a 9.00 s");
    }

    @Test
    void aLinkHasMonotonicTimesAndEverySegmentOfThePoll() throws IOException {
        out.add(host.segment(0, 1).set("key", "s3://traces/a b/0.bin"));
        out.add(host.segment(1, 1).set("key", "s3://traces/a%2Fb/1.bin"));
        out.add(host.segment(2, 1).set("key", "s3://traces/later.bin"));
        out.add(host.longPoll(0, "x", 12 * SECOND)
                .set("segment_key", "s3://traces/a b/0.bin")
                .set("clock_offset_ns", START_NS - 100 * SECOND)
                .set("worker_id", 1)
                .set("task_id", 7L));

        Finding worst = report().assessment().incidents().get(0).findings().get(0);
        String link = read(database -> new ViewerLinks("http://localhost:3000/").link(database, worst));
        assertThat(link)
                .isEqualTo("http://localhost:3000/viewer.html"
                        + "?trace=%2Fapi%2Fobject%3Fbucket%3Dtraces%26key%3Da%2520b%252F0.bin"
                        + "&trace=%2Fapi%2Fobject%3Fbucket%3Dtraces%26key%3Da%25252Fb%252F1.bin"
                        + "&start=94000000000&end=118000000000&highlight=100000000000-112000000000@1"
                        + "&task=7&poll=100000000000:7&inspector=poll");
        assertThat(CliRun.refused("report", folder, "--viewer-url", "javascript:alert(1)"))
                .contains("--viewer-url");
    }

    @Test
    void shortStallsThatAddUpToASecondAreNoFrozenRuntime() throws IOException {
        out.add(host.longPoll(0, "x", 15 * MS)
                .set("cause", "cpu")
                .set("occurrences", 70L)
                .set("runtime_stalled_ns", 70 * 15 * MS));
        assertThat(report().assessment().verdict())
                .isEqualTo(new Verdict(
                        Verdict.Level.WARNING, Blame.CODE, "70 long polls from x, up to 15.0 ms, computing, on a"));
    }

    @Test
    void aHostThatMatchesNothingIsNamed() throws IOException {
        out.add(host.segment(0, 1));
        out.add(host.polls(0, "x", Map.of(MS, 10L), Map.of(MS, 10L)));
        out.close();
        CliRun run = CliRun.ok("report", folder, "--json", "--host", "a", "--host", "typo");
        assertThat(run.json().at("/verdict/headline").asText()).contains("10 polls on a");
        assertThat(run.err()).hasLineCount(1).contains("--host typo matches nothing");
    }

    @Test
    void busyShareCountsParkedWorkers() throws IOException {
        for (int worker = 0; worker < 8; worker++) {
            out.add(out.process("A").worker(0, worker, worker == 0 ? WINDOW_NS / 2 : 0));
            out.add(out.process("B").worker(0, worker, WINDOW_NS / 4));
        }
        assertThat(read(database -> HeatMap.read(database, 0, HeatMap.Measure.POLL, "", 0, 2))
                        .hosts())
                .extracting(row -> row.busyPermille().get(0).intValue())
                .containsExactly(63, 250);
        assertThat(CliRun.ok("report", folder).out()).contains("15.6% of 2.67 min of observed worker time");
    }

    @Test
    void kernelWaitIsAveragedOverItsReadings() throws IOException {
        out.add(host.worker(0, 0, 0)
                .set("unparks", 10L)
                .set("kernel_wait_readings", 1L)
                .set("kernel_wait_ns", 5 * MS)
                .set("max_kernel_wait_ns", 5 * MS));
        out.close();
        assertThat(CliRun.ok("report", folder).out())
                .contains("mean 5.00 ms, longest 5.00 ms; measured on 10.0% of unparks");
    }

    @Test
    void unmeasuredDelayIsABlindSpotAndNeverZero() throws IOException {
        out.add(host.polls(0, "x", Map.of(MS, 1000L), Map.of()));
        Report report = report();

        assertThat(report.totals().p99DelayNs()).isNull();
        assertThat(report.assessment().verdict().headline()).contains("scheduling delay was not measured");
        assertThat(CliRun.ok("report", folder).out())
                .contains("Poll delay    not measured", "coverage 0.0%", "dial9::spawn");
    }

    @Test
    void aQuietHostIsHealthyUntilASegmentIsMissing() throws IOException {
        out.add(host.segment(0, 1));
        out.add(host.polls(0, "x", Map.of(MS, 10L), Map.of(MS, 10L)));
        assertThat(report().assessment().verdict().level()).isEqualTo(Verdict.Level.HEALTHY);

        out.add(host.row(Table.SEGMENTS, 1).set("status", "missing"));
        Report report = report();
        assertThat(report.assessment().verdict().level()).isEqualTo(Verdict.Level.UNKNOWN);
        assertThat(report.assessment().notMeasured().get(0).what()).endsWith("1 missing segment");
    }

    @Test
    void samplesWithoutPollsStillGiveFlameGraphsWithoutIdleParking() throws IOException {
        out.add(host.segment(0, 1));
        out.add(host.samples(0, null, 100, "work").set("in_poll", false));
        out.add(host.samples(0, null, 100, "park").set("source", "sched").set("in_poll", false));
        out.add(host.samples(0, "x", 2, "read").set("source", "sched"));
        Report report = report();

        assertThat(report.assessment().verdict().headline()).contains("no polls");
        assertThat(graph(Graph.ON_CPU).names())
                .extracting(FlameGraph.Name::text)
                .containsExactly("shop", "(workers, outside any poll)", "work");
        assertThat(graph(Graph.SWITCHES).total()).isEqualTo(2);
        assertThat(graph(Graph.SWITCHES).names())
                .extracting(FlameGraph.Name::text)
                .containsExactly("shop", "x", "read");
    }

    @Test
    void aFlameGraphTooLargeForThePageKeepsItsTotalAndItsWideBranches() throws IOException {
        out.add(host.samples(0, "x", 500, "hot"));
        IntStream.range(0, 9000).forEach(i -> out.add(host.samples(0, "x", 1, "y".repeat(400) + "z" + i + "z")));
        FlameGraph graph = graph(Graph.ON_CPU);

        assertThat(graph.least()).isEqualTo(2);
        assertThat(graph.nodes()).containsExactly(0L, 0L, 9500L, 0L, 1L, 1L, 9500L, 0L, 2L, 2L, 500L, 0L);
    }

    @Test
    void servicesThatShareASpawnLocationAndAStackStayApart() throws IOException {
        out.add(out.process("a", "h", "boot").samples(0, "x", 37, "work"));
        out.add(out.process("b", "h", "boot").samples(0, "x", 12, "work"));
        List<Long> nodes = graph(Graph.ON_CPU).nodes();

        assertThat(IntStream.range(0, nodes.size() / 4).mapToObj(i -> nodes.get(4 * i + 2)))
                .containsExactly(37L, 37L, 37L, 12L, 12L, 12L);
    }

    @Test
    void aSteadyRateStaysLevelWhereTheDataEndsInsideASlot() throws IOException {
        out.add(host.segment(0, 2).set("end_ns", START_NS + 12 * SECOND - 1));
        for (int window = 0; window < 2; window++) {
            out.add(host.worker(window, 0, MS));
            out.add(host.requests(window, "/cart", window == 0 ? 500 : 100, Part.RUNNING, MS));
        }
        assertThat(read(database -> RouteTimeline.read(database, "/cart", null)).points())
                .extracting(RouteTimeline.Point::requestsPerSecond)
                .containsExactly(50.0, 50.0);
    }

    @Test
    void aHostWhoseClockIsAYearOutDoesNotMultiplyTheSlots() throws IOException {
        out.add(host.worker(0, 0, MS));
        out.add(out.process("b").worker(365 * 8640, 0, MS));
        Charts charts = read(Charts::read);
        assertThat(charts.axis().slots()).isLessThanOrEqualTo(90);
        assertThat(charts.points())
                .extracting(Charts.Point::slot)
                .containsExactly(0, charts.axis().slots() - 1);
    }

    @Test
    void hostileTextStaysTextInTheTerminal() throws IOException {
        assertThat(CliRun.ok("report", HostileOutput.write(folder), "--viewer-url", "http://localhost:3000")
                        .out())
                .contains("/" + HostileOutput.PRINTED + ": 1 long poll", "Hosts that stand out")
                .doesNotContainPattern(HostileOutput.controlCharacters());
    }
}
