package dev.pollwatch.diagnose;

import static dev.pollwatch.diagnose.Scene.MS;
import static dev.pollwatch.diagnose.Scene.S;
import static dev.pollwatch.diagnose.Scene.findings;
import static dev.pollwatch.diagnose.Scene.recording;
import static dev.pollwatch.diagnose.Scene.sum;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import dev.pollwatch.base.config.HoldLimits;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.diagnose.load.QueueDepth;
import dev.pollwatch.diagnose.load.SchedulingDelay;
import dev.pollwatch.diagnose.memory.TaskLeak;
import dev.pollwatch.diagnose.polls.LongPoll;
import dev.pollwatch.diagnose.polls.StuckWorker;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.Severity;
import dev.pollwatch.rebuild.polls.PollRows;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.LocalRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real recordings of {@code testdata/recorder}, with faults planted and without. */
class RecordedFaultsTest {
    private static final Path FLEET = Path.of("testdata/fleet");
    private static LocalRun fleet;

    @BeforeAll
    static void readFleet() throws IOException {
        fleet = LocalRun.of(FLEET);
    }

    @Test
    void eachHostHasItsOwnFaultsAndNoOthers() {
        assertThat(fleet.findings.stream()
                        .collect(Collectors.groupingBy(
                                found -> found.process().host(),
                                Collectors.mapping(Finding::kind, Collectors.toSet()))))
                .isEqualTo(Map.of(
                        "web-2", Set.of(LongPoll.KIND),
                        "web-3", Set.of(LongPoll.KIND, TaskLeak.KIND),
                        "web-4", Set.of(LongPoll.KIND, StuckWorker.KIND),
                        "web-5", Set.of(SchedulingDelay.KIND, QueueDepth.KIND),
                        "eu-west-1/web-6", Set.of(LongPoll.KIND)));
        assertThat(fleet.polls).anyMatch(poll -> poll.process().host().equals("web-1"));
    }

    @ParameterizedTest
    @CsvSource({
        "web-2,long_poll,30,src/faults.rs:27:31,off_cpu,blocked,load_tax_table",
        "web-3,long_poll,31,src/faults.rs:28:29,cpu,computing,render_invoice",
        "web-4,long_poll,1,src/faults.rs:29:28,off_cpu,blocked,wait_for_lock",
        "web-4,stuck_worker,1,src/faults.rs:29:28,off_cpu,blocked,wait_for_lock"
    })
    void plantedPollsAreFoundWithTheirCause(
            String host, String kindName, long polls, String location, String cause, String verb, String function) {
        Kind kind = Detectors.kind(kindName);
        assertThat(on(host, kind).stream()
                        .mapToLong(found -> found.cases().count())
                        .sum())
                .isEqualTo(polls);
        assertThat(on(host, kind)).allSatisfy(found -> {
            assertThat(found.location()).isEqualTo(location);
            assertThat(found.cause()).isEqualTo(cause);
            assertThat(found.suspect().function()).isEqualTo("shop::faults::" + function);
            assertThat(found.message()).contains(verb + " in shop::faults::" + function, "spawn_blocking");
            assertThat(found.segmentKey()).contains("instance=" + host);
        });
    }

    @Test
    void theFrozenRuntimesRowsAddUpToItsOnePoll() {
        Finding whole = on("web-4", LongPoll.KIND).get(0);
        List<Finding> rows = on("web-4", StuckWorker.KIND);

        assertThat(whole.harm().runtimeStalledNs()).isCloseTo(24 * S, within(10 * MS));
        assertThat(rows)
                .hasSizeGreaterThan(1)
                .extracting(Finding::id)
                .containsOnly(rows.get(0).id());
        assertThat(rows.stream().mapToLong(row -> row.harm().workerLostNs()).sum())
                .isEqualTo(whole.harm().workerLostNs());
        assertThat(rows.stream().mapToLong(row -> row.harm().runtimeStalledNs()).sum())
                .isEqualTo(whole.harm().runtimeStalledNs());
    }

    @Test
    void theFrozenRuntimeIsFoundWithoutItsLastThreeSegments() throws IOException {
        Path[] firstFour;
        try (Stream<Path> files = Files.walk(FLEET)) {
            firstFour = files.filter(file -> file.toString().matches(".*web-4.*-[0-3]\\.bin\\.gz"))
                    .toArray(Path[]::new);
        }
        assertThat(firstFour).hasSize(4);
        assertThat(LocalRun.of(firstFour).findings).isNotEmpty().allSatisfy(found -> {
            assertThat(found.kind()).isEqualTo(StuckWorker.KIND);
            assertThat(found.message()).contains("at least", "src/faults.rs:29:28", "wait_for_lock");
        });
    }

    @Test
    void theLeakNamesWhereItsTasksAreSpawned() {
        assertThat(on("web-3", TaskLeak.KIND))
                .extracting(Finding::location, Finding::runtime)
                .containsOnly(tuple("src/faults.rs:75:13", "main"));
    }

    @Test
    void burstsFillOneRuntimesQueueAndDelayTheirOwnTasks() {
        assertThat(on("web-5", QueueDepth.KIND)).extracting(Finding::runtime).containsOnly("main");
        assertThat(worst(on("web-5", QueueDepth.KIND))).isEqualTo(2_850);
        assertThat(on("web-5", SchedulingDelay.KIND))
                .extracting(Finding::location)
                .containsOnly("src/faults.rs:87:17");
        assertThat(worst(on("web-5", SchedulingDelay.KIND))).isCloseTo(90 * MS, within(MS));
    }

    @Test
    void preemptedPollsAreNotCalledBlockingAndBlockInPlaceIsNotBlamed() {
        assertThat(on("eu-west-1/web-6", LongPoll.KIND)).singleElement().satisfies(found -> {
            assertThat(found.cases().count()).isEqualTo(2);
            assertThat(found.severity()).isEqualTo(Severity.INFO);
            assertThat(found.suspect().function()).isNull();
            assertThat(found.location()).isEqualTo("src/service.rs:25:13");
            assertThat(found.message()).contains("preempted").doesNotContain("blocked");
        });
        assertThat(fleet.samples).anyMatch(sample -> sample.stack().function().endsWith("compress_logs"));
        assertThat(fleet.findings).noneMatch(found -> found.message().contains("compress_logs"));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7})
    void sizeRotationInventsNothingWhereverReadingStarts(int first) throws IOException {
        Path boot = recording("traces/size-rotation/rkme-201");
        Path[] segments = IntStream.range(first, 8)
                .mapToObj(index -> boot.resolve("trace." + index + ".bin.gz"))
                .toArray(Path[]::new);

        for (HoldLimits limits : List.of(LocalRun.DEFAULT_LIMITS, new HoldLimits(0, 0))) {
            LocalRun run = new LocalRun(Settings.DEFAULT, limits) {
                @Override
                public void polls(PollRows rows) {
                    // Only windows and findings report delays, and the rows are many.
                }
            }.read(segments);

            assertThat(sum(run, Table.SPAWN_WINDOWS, "polls")).isPositive();
            assertThat(run.windows)
                    .filteredOn(row -> row.table() == Table.SPAWN_WINDOWS)
                    .allMatch(row -> row.number("max_delay_ns") <= 7 * MS);
            assertThat(run.findings).extracting(Finding::kind).containsOnly(IncompleteData.KIND);
        }
    }

    @Test
    void loadAndSlowerCodeAloneRaiseNothing() throws IOException {
        LocalRun run = LocalRun.of(recording("traces/releases"));
        assertThat(run.polls).isNotEmpty();
        assertThat(run.findings).isEmpty();
    }

    @Test
    void tokiosOwnDelaysRaiseNothingBesideThePlantedPolls() throws IOException {
        assertThat(LocalRun.of(recording("traces/schedule-latency")).findings)
                .extracting(
                        Finding::kind, Finding::cause, found -> found.suspect().function())
                .containsOnly(tuple(LongPoll.KIND, "cpu", "shop::faults::render_invoice"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"03-19", "05-08", "05-15"})
    void oldRecordersShowTheWaitForTheFileTableAsBlocking(String date) throws IOException {
        assertThat(LocalRun.of(recording("traces/upstream/demo-2026-" + date + ".bin")).findings)
                .filteredOn(found -> found.severity() == Severity.CRITICAL)
                .singleElement()
                .satisfies(found ->
                        assertThat(found.message()).containsPattern("blocked in metrics_service::\\S+, .*at socket"));
    }

    private static List<Finding> on(String host, Kind kind) {
        return findings(fleet, kind).stream()
                .filter(found -> found.process().host().equals(host))
                .toList();
    }

    private static long worst(List<Finding> findings) {
        return findings.stream()
                .mapToLong(found -> found.cases().worst().value())
                .max()
                .orElseThrow();
    }
}
