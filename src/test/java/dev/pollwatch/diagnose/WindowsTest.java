package dev.pollwatch.diagnose;

import static dev.pollwatch.diagnose.Scene.HERE;
import static dev.pollwatch.diagnose.Scene.MS;
import static dev.pollwatch.diagnose.Scene.S;
import static dev.pollwatch.diagnose.Scene.THERE;
import static dev.pollwatch.diagnose.Scene.US;
import static dev.pollwatch.diagnose.Scene.boot;
import static dev.pollwatch.diagnose.Scene.run;
import static dev.pollwatch.diagnose.Scene.sum;
import static dev.pollwatch.support.TraceWriter.opened;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pollwatch.base.config.Detail;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WindowsTest {
    @TempDir
    Path folder;

    @Test
    void aPollCountsWhereItStartsAndItsTimeIsSplit() throws IOException {
        assertThat(run(folder, opened(0).poll(9 * S, 22 * S, 0, 1, HERE)).windows)
                .filteredOn(row -> row.table() == Table.SPAWN_WINDOWS)
                .extracting(
                        row -> row.number("window_start_ns") - TraceWriter.WALL_NS,
                        row -> row.get("polls"),
                        row -> row.get("busy_ns"))
                .containsExactly(tuple(0L, 1L, S), tuple(10 * S, 0L, 10 * S), tuple(20 * S, 0L, 2 * S));
    }

    @Test
    void threadsThatLandInDifferentFilesGiveTheSameWindows() throws IOException {
        LocalRun whole = run(folder, busy(busy(opened(0), 0), 1).seal(10 * S, false));
        LocalRun cut = run(
                folder,
                busy(opened(0), 0).seal(10 * S, false),
                busy(opened(10 * S), 1).seal(10 * S, false));

        assertThat(cut.polls).hasSize(18).isEqualTo(whole.polls);
        assertThat(cells(cut)).isEqualTo(cells(whole));
    }

    @Test
    void aFileClosedOnSizeWithNoSuccessorMarksItsWindowIncomplete() throws IOException {
        assertThat(run(folder, busy(opened(0), 0).seal(10 * S, false)).findings)
                .extracting(
                        Finding::kind,
                        Finding::cause,
                        found -> Settings.DEFAULT.windowOf(found.example().startNs()))
                .containsExactly(tuple(IncompleteData.KIND, "undrained", TraceWriter.WALL_NS));
    }

    @Test
    void workersThatOnlySleepCountInTheBusyShare() throws IOException {
        TraceWriter one = opened(0, "runtime.main", "0,1,2,3,4,5,6,7").poll(S, 31 * S, 0, 1, HERE);
        TraceWriter all = opened(0, "runtime.main", "0,1,2,3,4,5,6,7");
        IntStream.range(0, 8).forEach(worker -> all.poll(S, 16 * S, worker, worker + 1, HERE));

        assertThat(busyShare(run(folder, one.seal(60 * S, true)))).isEqualTo(0.0625);
        assertThat(busyShare(run(folder, all.seal(60 * S, true)))).isEqualTo(0.25);
    }

    @Test
    void aKernelWaitIsInNanosecondsAndLiesBeforeItsUnpark() throws IOException {
        assertThat(run(folder, opened(0).park(S, 0, 100, 0).unpark(10 * S, 0, 100, 0, 2 * MS)).windows)
                .filteredOn(row -> row.table() == Table.WORKER_WINDOWS)
                .extracting(
                        row -> row.number("window_start_ns") - TraceWriter.WALL_NS, row -> row.get("kernel_wait_ns"))
                .containsExactly(tuple(0L, 2 * MS), tuple(10 * S, null));
    }

    @Test
    void notableKeepsTheHundredLongestPollsAndDelaysWithTheirSamples() throws IOException {
        TraceWriter trace = opened(0).unpark(1, 0, 100, 0, null);
        for (int i = 1; i <= 150; i++) {
            long startNs = i * 20 * MS;
            trace.poll(startNs, startNs + MS + i, 0, i, HERE).sample(startNs, 100, true, "app::work");
            trace.wake(startNs + 9 * MS - i, 0, 1_000 + i)
                    .poll(startNs + 10 * MS, startNs + 10 * MS + US, 0, 1_000 + i, THERE);
        }
        trace.poll(11 * S, 11 * S + MS - 1, 0, 2_000, HERE).poll(12 * S, 12 * S + MS, 0, 2_001, HERE);
        Settings notable = new Settings(10 * S, Detail.NOTABLE, Thresholds.DEFAULT, Map.of());

        LocalRun run = new LocalRun(notable, LocalRun.DEFAULT_LIMITS).read(boot(folder, trace));

        List<Long> longest = LongStream.rangeClosed(51, 150).boxed().toList();
        assertThat(run.samples).extracting(LocalRun.Sample::task).isEqualTo(longest);
        assertThat(run.polls)
                .extracting(LocalRun.Poll::task)
                .containsExactlyInAnyOrderElementsOf(Stream.concat(
                                longest.stream().flatMap(task -> Stream.of(task, task + 1_000)), Stream.of(2_001L))
                        .toList());
        assertThat(sum(run, Table.SPAWN_WINDOWS, "polls")).isEqualTo(302);
    }

    private static TraceWriter busy(TraceWriter trace, int worker) {
        for (int second = 1; second < 10; second++) {
            trace.wake(second * S - MS, 0, 2 - worker).poll(second * S, second * S + MS, worker, worker + 1, HERE);
        }
        return trace;
    }

    private static double busyShare(LocalRun run) {
        return (double) sum(run, Table.WORKER_WINDOWS, "busy_ns") / sum(run, Table.WORKER_WINDOWS, "observed_ns");
    }

    private static List<String> cells(LocalRun run) {
        return run.windows.stream()
                .map(row -> row.table().columns().stream()
                        .map(column -> column.name() + "=" + row.get(column.name()))
                        .toList()
                        .toString())
                .sorted()
                .toList();
    }
}
