package dev.pollwatch.rebuild.polls;

import static dev.pollwatch.diagnose.Scene.HERE;
import static dev.pollwatch.diagnose.Scene.MS;
import static dev.pollwatch.diagnose.Scene.S;
import static dev.pollwatch.support.TraceWriter.WALL_NS;
import static dev.pollwatch.support.TraceWriter.opened;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.LocalRun.Poll;
import dev.pollwatch.support.Results;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Breaks that no file name gives away. */
@Tag("slow")
class UnseenBreaksTest {
    @TempDir
    private Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"incident.bin", "trace.0.bin", "1780272004-0.bin.gz"})
    void aSpawnOlderThanALoneSegmentGivesNoDelay(String name) throws IOException {
        opened(4 * S)
                .spawn(S / 2, 20, HERE, true)
                .spawn(4 * S + MS, 21, HERE, true)
                .poll(4 * S + 2 * MS, 4 * S + 3 * MS, 0, 20, HERE)
                .poll(4 * S + 4 * MS, 4 * S + 5 * MS, 0, 21, HERE)
                .writeTo(folder.resolve(name));

        assertThat(LocalRun.of(folder).polls).extracting(Poll::delayNs).containsExactly(null, 3 * MS);
    }

    @ParameterizedTest
    @ValueSource(longs = {5, 604, 609})
    void aClockThatWasSetBackIsABreakAndThenAllIsNormal(long seconds) throws IOException {
        long nowNs = seconds * S;
        long wallNs = WALL_NS + 4200 * S;
        Results.boot(
                folder,
                opened(600 * S)
                        .poll(601 * S, 601 * S + MS, 0, 7, HERE)
                        .start(609 * S + S / 2, 0, 7, HERE)
                        .seal(610 * S, true),
                new TraceWriter()
                        .sync(nowNs, wallNs)
                        .end(nowNs + S, 0)
                        .unpark(nowNs + 2 * S - MS, 0, 100, 0, null)
                        .wake(nowNs + 2 * S - MS, 1, 8)
                        .poll(nowNs + 2 * S, nowNs + 2 * S + 5 * MS, 0, 8, HERE)
                        .sample(nowNs + 2 * S + MS, 100, true, "shop::compact")
                        .seal(nowNs + 10 * S, true));

        LocalRun run = LocalRun.of(folder);

        assertThat(Results.count(run, Anomaly.CLOCK_RESETS)).isOne();
        assertThat(run.polls)
                .extracting(
                        poll -> poll.startNs() + poll.offsetNs(), Poll::delayNs, Poll::delayProven, Poll::cpuSamples)
                .hasSize(2)
                .contains(tuple(wallNs + 2 * S, MS, true, 1));
        assertThat(run.windows)
                .filteredOn(row -> row.table() == Table.WORKER_WINDOWS)
                .extracting(row -> row.get("window_start_ns"), row -> row.get("observed_ns"))
                .containsExactly(tuple(WALL_NS + 600 * S, 10 * S), tuple(wallNs, 10 * S));
        assertThat(CliRun.ok("analyze", folder).out()).startsWith("unknown on unknown (abcd-1), 9.51 s");
    }

    @Test
    void aWallClockThatJumpsAloneIsNoBreak() throws IOException {
        Results.boot(
                folder,
                opened(600 * S).start(609 * S, 0, 7, HERE).seal(610 * S, true),
                new TraceWriter()
                        .sync(610 * S, WALL_NS + 4200 * S)
                        .end(611 * S, 0)
                        .seal(620 * S, true));

        LocalRun run = LocalRun.of(folder);

        assertThat(Results.count(run, Anomaly.CLOCK_RESETS)).isZero();
        assertThat(run.polls).extracting(poll -> poll.endNs() - poll.startNs()).containsExactly(2 * S);
    }

    @ParameterizedTest
    @CsvSource({
        "a container with the same thread ids, 100, 101, 0, 3000, 2",
        "new thread ids, 200, 201, 0, 3000, 2",
        "the same threads after a pause, 100, 101, 900, 3000, 1",
        "block_in_place at a rotation, 200, 201, 0, 0, 1",
        "block_in_place after a pause, 200, 101, 900, 3000, 1"
    })
    void aRestartIsToldByItsThreads(
            String situation, int thread, int otherThread, long cpuMs, long gapMs, int processes) throws IOException {
        twoRuns(thread, otherThread, cpuMs, gapMs);

        assertThat(LocalRun.of(folder).polls).as(situation).hasSize(processes == 1 ? 1 : 0);
        assertThat(CliRun.ok("analyze", folder, "--json").out()).hasLineCount(processes);
    }

    @Test
    void theJobCountsBothProcessesOfAFolder() throws IOException {
        twoRuns(200, 201, 0, 3000);

        assertThat(Recorded.of(folder).summary()).contains("2 processes", "2 ok", "restarts: 1");
    }

    /** The first segment ends inside a poll, and the second has an end with no start. */
    private void twoRuns(int thread, int otherThread, long cpuMs, long gapMs) throws IOException {
        opened(S)
                .unpark(2 * S, 0, 100, 800 * MS, null)
                .park(2 * S, 1, 101, 800 * MS)
                .start(3 * S, 0, 7, HERE)
                .seal(5 * S, true)
                .writeTo(folder.resolve("traces/trace.0.bin"));
        long openedNs = 5 * S + gapMs * MS;
        opened(openedNs)
                .end(openedNs + MS, 0)
                .park(openedNs + S, 0, thread, cpuMs * MS)
                .unpark(openedNs + S, 1, otherThread, cpuMs * MS, null)
                .writeTo(folder.resolve("traces/trace.1.bin"));
    }
}
