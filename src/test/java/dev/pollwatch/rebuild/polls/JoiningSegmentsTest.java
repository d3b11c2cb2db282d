package dev.pollwatch.rebuild.polls;

import static dev.pollwatch.support.TraceWriter.WALL_NS;
import static dev.pollwatch.support.TraceWriter.opened;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pollwatch.base.config.HoldLimits;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.diagnose.IncompleteData;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.store.table.Rows;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.LocalRun.Poll;
import dev.pollwatch.support.Results;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Stranded threads, breaks, the frontier and the clock. */
class JoiningSegmentsTest {
    private static final String HERE = "src/main.rs:1:1";
    private static final long S = 1_000_000_000L;

    @TempDir
    private Path folder;

    @Test
    void aThreadStrandedInTheNextSegmentGivesTheRowsOfOneFile() throws IOException {
        LocalRun split = run(
                tenSeconds(opened(1), 0).seal(11 * S, false),
                tenSeconds(opened(11 * S), 1).seal(12 * S, false));
        LocalRun whole = LocalRun.of(Results.boot(
                folder.resolve("whole"), tenSeconds(tenSeconds(opened(1), 0), 1).seal(12 * S, true)));

        assertThat(split.polls).hasSize(20).isEqualTo(whole.polls);
        assertThat(split.polls.subList(1, 20)).allMatch(poll -> poll.delayNs() != null && poll.delayProven());
    }

    @Test
    void aCloseOnSizeWithNothingAfterItIsMarkedIncomplete() throws IOException {
        LocalRun run = run(tenSeconds(opened(1), 0).seal(11 * S, false));

        assertThat(run.findings).extracting(Finding::kind).containsExactly(IncompleteData.KIND);
    }

    @Test
    void aPollJoinsAcrossSegments() throws IOException {
        LocalRun run = run(
                opened(1).start(S, 0, 7, HERE).seal(5 * S, true),
                opened(5 * S).seal(10 * S, true),
                opened(10 * S).end(12 * S, 0));

        assertThat(run.polls)
                .extracting(Poll::startNs, Poll::endNs, Poll::endProven)
                .containsExactly(tuple(S, 12 * S, true));
    }

    @Test
    void aMissingIndexDropsOpenPollsAndReadinessAndCountsThem() throws IOException {
        LocalRun run = run(
                opened(1).start(S, 0, 7, HERE).wake(2 * S, 4, 8).seal(5 * S, true),
                null,
                opened(10 * S).end(11 * S, 0).poll(12 * S, 12 * S + 5, 0, 8, HERE));

        assertThat(Results.statuses(run)).containsExactly("0 ok", "1 missing", "2 ok");
        assertThat(run.polls).extracting(Poll::task, Poll::delayNs).containsExactly(tuple(8L, null));
        assertThat(List.of(Anomaly.UNFINISHED_POLLS, Anomaly.DROPPED_READINESS, Anomaly.ENDS_WITHOUT_START))
                .allMatch(anomaly -> Results.count(run, anomaly) == 1);
    }

    @Test
    void theLostEndOfASegmentIsABreak() throws IOException {
        LocalRun run =
                run(opened(1).start(S, 0, 7, HERE).raw(2, 1), opened(5 * S).end(6 * S, 0));

        assertThat(Results.statuses(run)).containsExactly("0 truncated", "1 ok");
        assertThat(run.polls).isEmpty();
    }

    @Test
    void damageAfterTheSealIsNoBreak() throws IOException {
        LocalRun run = run(
                opened(1).start(S, 0, 7, HERE).seal(5 * S, true).raw(2, 1),
                opened(5 * S).end(6 * S, 0));

        assertThat(Results.statuses(run)).containsExactly("0 truncated", "1 ok");
        assertThat(run.polls).extracting(Poll::endNs).containsExactly(6 * S);
    }

    @Test
    void inTheMiddleOfABootWakesFromBeforeTheSegmentAreNotTrusted() throws IOException {
        LocalRun run = run(
                null,
                null,
                opened(10 * S)
                        .wake(6 * S, 4, 7)
                        .wake(10 * S, 4, 8)
                        .poll(11 * S, 11 * S + 5, 0, 7, HERE)
                        .poll(12 * S, 12 * S + 5, 0, 8, HERE));

        assertThat(Results.statuses(run)).containsExactly("2 ok");
        assertThat(run.polls).extracting(Poll::delayNs).containsExactly(null, 2 * S);
    }

    @Test
    void twoBootsDoNotJoin() throws IOException {
        opened(1).start(S, 0, 7, HERE).writeTo(folder.resolve("abcd-1/trace.0.bin"));
        opened(2 * S).end(3 * S, 0).writeTo(folder.resolve("efgh-2/trace.1.bin"));

        LocalRun run = LocalRun.of(folder);

        assertThat(Results.statuses(run)).containsExactly("0 ok", "1 ok");
        assertThat(run.polls).isEmpty();
    }

    @Test
    void pollsReleasedByOrBehindAForcedFrontierKeepTheirRowsUnproven() throws IOException {
        LocalRun run = run(
                woken(woken(opened(1), S, 0), 200 * S, 0).seal(201 * S, false),
                woken(woken(opened(201 * S), 2 * S, 1), 202 * S, 1).seal(203 * S, false));

        assertThat(run.polls)
                .extracting(Poll::startNs, Poll::delayNs, Poll::delayProven)
                .containsExactly(
                        tuple(S, 50L, false),
                        tuple(2 * S, 50L, false),
                        tuple(200 * S, 50L, true),
                        tuple(202 * S, 50L, true));
        assertThat(Results.count(run, Anomaly.FORCED_EVENTS)).isGreaterThanOrEqualTo(3);
        assertThat(Results.count(run, Anomaly.LATE_EVENTS)).isEqualTo(3);
        assertThat(run.windows.stream()
                        .filter(row -> row.table() == Table.SPAWN_WINDOWS)
                        .mapToLong(row -> row.number("measured_polls"))
                        .sum())
                .isEqualTo(2);
    }

    @Test
    void holdingTooManyBytesForcesTheFrontierToo() throws IOException {
        Path boot = Results.boot(
                folder,
                woken(opened(1), S, 0).seal(2 * S, false),
                woken(opened(2 * S), 3 * S, 0).seal(4 * S, false));

        LocalRun run = new LocalRun(Settings.DEFAULT, new HoldLimits(120 * S, 64)).read(boot);

        assertThat(run.polls).extracting(Poll::delayProven).containsExactly(false, true);
    }

    @Test
    void theEndOfTheInputIsNotForcing() throws IOException {
        LocalRun run = run(woken(woken(opened(1), S, 0), 500 * S, 0).seal(501 * S, false));

        assertThat(run.polls).extracting(Poll::delayProven).containsExactly(true, true);
    }

    @Test
    void wallTimeFollowsAClockStepButNotJitter() throws IOException {
        long stepNs = -3600 * S;
        LocalRun run = run(
                woken(opened(1), S, 0).seal(5 * S, true),
                woken(new TraceWriter().sync(5 * S, WALL_NS + 5 * S + 1_000_000), 6 * S, 0)
                        .start(9 * S, 1, 9, HERE)
                        .seal(10 * S, true),
                woken(new TraceWriter().sync(10 * S, WALL_NS + 10 * S + stepNs), 11 * S, 0)
                        .end(12 * S, 1));

        assertThat(Results.statuses(run)).containsExactly("0 ok", "1 ok", "2 ok");
        assertThat(run.polls)
                .extracting(poll -> poll.endNs() - poll.startNs(), poll -> poll.offsetNs() - WALL_NS)
                .containsExactly(tuple(5L, 0L), tuple(5L, 0L), tuple(3 * S, 0L), tuple(5L, stepNs));
    }

    @Test
    void hostsWithDifferentUptimesShareAWindow() throws IOException {
        for (long uptimeNs : new long[] {3600 * S, 30 * 86_400 * S}) {
            woken(new TraceWriter().sync(uptimeNs, WALL_NS), uptimeNs + S, 0)
                    .writeTo(folder.resolve("up-" + uptimeNs + "/trace.0.bin"));
        }

        assertThat(LocalRun.of(folder).windows)
                .filteredOn(row -> row.table() == Table.SPAWN_WINDOWS)
                .extracting(row -> row.get("window_start_ns"))
                .containsExactly(WALL_NS, WALL_NS);
    }

    @ParameterizedTest
    @CsvSource({
        "trace.0.bin, true, metadata, 100",
        "1780272200-0.bin, false, key, 200",
        "trace.0.bin, false, file_time, 300"
    })
    void withoutAClockSyncTheFallbackIsNamed(String name, boolean datedMetadata, String source, long seconds)
            throws IOException {
        TraceWriter trace = datedMetadata ? new TraceWriter().metadata(WALL_NS + 100 * S, "a", "b") : new TraceWriter();
        Path file = woken(trace, 7 * S, 0).writeTo(folder.resolve(name));
        Files.setLastModifiedTime(file, FileTime.from(WALL_NS + 300 * S, TimeUnit.NANOSECONDS));

        LocalRun run = LocalRun.of(folder);

        assertThat(run.polls.get(0).startNs() + run.polls.get(0).offsetNs() - WALL_NS)
                .isBetween(seconds * S - 100, seconds * S + 100);
        assertThat(Rows.segment(run.segments.get(0), Settings.DEFAULT).get("clock_source"))
                .isEqualTo(source);
        assertThat(Results.count(run, Anomaly.NO_CLOCK_SYNC)).isOne();
    }

    @Test
    void nothingLandsIn1970() throws IOException {
        Path file = woken(new TraceWriter().sync(S, 5 * S), 7 * S, 0).writeTo(folder.resolve("0-0.bin"));
        Files.setLastModifiedTime(file, FileTime.fromMillis(0));

        assertThat(LocalRun.of(folder).polls)
                .singleElement()
                .matches(poll -> poll.startNs() + poll.offsetNs() > 1_600_000_000L * S);
    }

    private static TraceWriter woken(TraceWriter trace, long startNs, int worker) {
        return trace.wake(startNs - 50, 4, 7 + worker).poll(startNs, startNs + 5, worker, 7 + worker, HERE);
    }

    /** Two workers take turns, and each wakes the other's task. */
    private static TraceWriter tenSeconds(TraceWriter trace, int worker) {
        trace.batch();
        for (int second = 0; second < 10; second++) {
            long startNs = second * S + 1000 + worker * 1000;
            trace.start(startNs, worker, 7 + worker, HERE)
                    .wake(startNs + 10, 7 + worker, 8 - worker)
                    .end(startNs + 20, worker);
        }
        return trace;
    }

    private LocalRun run(TraceWriter... segments) throws IOException {
        return LocalRun.of(Results.boot(folder, segments));
    }
}
