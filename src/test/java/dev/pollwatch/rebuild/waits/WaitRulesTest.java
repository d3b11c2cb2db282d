package dev.pollwatch.rebuild.waits;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.config.Detail;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.SpanEvents;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What random programs never do: stalls, drivers, tasks that log no wakes, breaks and limits. Times are in ms. */
class WaitRulesTest {
    private static final long MS = 1_000_000;
    private static final long HIDDEN = 1L << 40;
    private static final String DRIVER = "/cargo/registry/src/index/sqlx-core-0.8.6/src/rt.rs:1:1";

    @TempDir
    Path folder;

    private TraceWriter trace = TraceWriter.opened(MS, "boot_id", "boot");
    private int index;

    private void seal(long atMs) throws IOException {
        trace.seal(atMs * MS, true).writeTo(folder.resolve("boot/trace." + index++ + ".bin"));
        trace = TraceWriter.opened(atMs * MS, "boot_id", "boot");
    }

    /** A poll of 1 ms on worker 0, halfway through which the task wakes some others. */
    private void poll(long atMs, long task, String location, long... woken) {
        trace.start(atMs * MS, 0, task, location);
        for (long other : woken) {
            trace.wake(atMs * MS + MS / 2, task, other, 0);
        }
        trace.end((atMs + 1) * MS, 0);
    }

    private void driveIo(long atNs, long task) {
        trace.park(atNs - 1, 0, 7, 0).wake(atNs, HIDDEN, task, 0).unpark(atNs + 1, 0, 7, 0, null);
    }

    /** Each cause of a location's waits as its kind and location, with its time and how much of that is inferred. */
    private List<String> causesOf(String waiter) throws IOException {
        Map<String, long[]> sums = new TreeMap<>();
        for (Row row : LocalRun.of(folder).windows) {
            if (row.table() == Table.WAIT_EDGES && waiter.equals(row.get("spawn_loc"))) {
                long[] sum =
                        sums.computeIfAbsent(row.get("by_kind") + " " + row.get("by_spawn_loc"), unseen -> new long[2]);
                sum[0] += row.number("wait_ns");
                sum[1] += row.number("inferred_ns");
            }
        }
        return sums.entrySet().stream()
                .map(one -> one.getKey() + " " + one.getValue()[0] / MS
                        + (one.getValue()[1] == 0 ? "" : ", inferred " + one.getValue()[1] / MS))
                .toList();
    }

    @Test
    void aChainOfMinutesIsFollowedAcrossSegments() throws IOException {
        poll(10, 1, "holder");
        poll(12, 2, "next");
        poll(14, 3, "last");
        for (long minute = 1; minute <= 5; minute++) {
            seal(minute * 60_000);
        }
        driveIo(300_010 * MS, 1);
        poll(300_011, 1, "holder", 2);
        poll(300_012, 2, "next", 3);
        seal(300_020);

        assertThat(causesOf("last")).containsExactly("task holder 299996", "task next 1");
    }

    @Test
    void aLibrarysDriverStandsForIo() throws IOException {
        poll(10, 1, "query");
        poll(50, 2, DRIVER, 1);
        seal(60);

        assertThat(causesOf("query")).containsExactly("io_or_timer query 39");
    }

    @Test
    void aChainEndsInTheUnknownAtATaskThatLogsNoWakes() throws IOException {
        poll(10, 1, "silent");
        poll(19, 2, "waiter");
        poll(50, 1, "silent", 2);
        seal(60);

        assertThat(causesOf("waiter")).containsExactly("task silent 0", "unknown silent 30");
    }

    @Test
    void tokiosOwnDelayTellsWhoWasPolledAtTheWake() throws IOException {
        trace.start(10 * MS, 0, 1, "caller", 2 * MS).end(11 * MS, 0);
        trace.start(50 * MS, 0, 2, "actor", 0L).end(51 * MS, 0);
        trace.start(52 * MS, 0, 1, "caller", MS + MS / 2).end(53 * MS, 0);
        seal(60);

        assertThat(causesOf("caller")).containsExactly("task actor 39, inferred 39");
    }

    @Test
    void afterABreakNothingIsKnownOfWhatAWakerDid() throws IOException {
        poll(10, 1, "holder");
        seal(20);
        index++;
        poll(29, 2, "waiter");
        driveIo(50 * MS, 1);
        poll(51, 1, "holder", 2);
        seal(60);

        assertThat(causesOf("waiter")).containsExactly("task holder 0", "unknown holder 21");
    }

    @ParameterizedTest
    @CsvSource({"false, io_or_timer victim 10; stall blocker 100", "true, io_or_timer victim 110"})
    void aLongPollIsTheCauseOnlyIfNoOtherWorkerCouldDriveIo(boolean otherIsAwake, String causes) throws IOException {
        poll(9, 1, "victim");
        trace.poll(20 * MS, 120 * MS, 0, 2, "blocker");
        trace.batch().park(5 * MS, 1, 8, 0);
        if (otherIsAwake) {
            trace.unpark(119 * MS, 1, 8, 0, null).park(119 * MS + 1, 1, 8, 0);
        }
        driveIo(120 * MS + 100, 1);
        seal(130);

        assertThat(causesOf("victim")).containsExactly(causes.split("; "));
    }

    @ParameterizedTest
    @EnumSource(Detail.class)
    void aRequestNamesThePollThatFrozeItsRuntime(Detail detail) throws IOException {
        trace.spawn(8 * MS, 1, "victim", true).start(9 * MS, 0, 1, "victim");
        SpanEvents.enter(trace, 9 * MS + 1, 1, 5, 0, "request", "route", "/cart");
        SpanEvents.exit(trace, 9 * MS + 2, 1, 5, "request", "route", "/cart");
        trace.end(10 * MS, 0).poll(20 * MS, 120 * MS, 0, 2, "blocker");
        driveIo(120 * MS + 100, 1);
        trace.start(121 * MS, 0, 1, "victim");
        SpanEvents.whole(trace, 121 * MS + 1, 121 * MS + 2, 1, 5, "request", "route", "/cart");
        trace.end(122 * MS, 0);
        seal(130);

        Settings settings = new Settings(Settings.DEFAULT.windowNs(), detail, Thresholds.DEFAULT, Map.of());
        assertThat(new LocalRun(settings, LocalRun.DEFAULT_LIMITS).read(folder).spans)
                .singleElement()
                .extracting(span -> span.waits().heldUp())
                .isEqualTo(new HeldUp(0, 20 * MS, 100 * MS));
    }

    @Test
    void aTaskThatWakesMoreThanAreKeptIsStillTheirCauseAndTheLossIsCounted() throws IOException {
        int tasks = 100_000;
        for (int task = 0; task < tasks; task++) {
            trace.poll(10 * MS + 2 * task, 10 * MS + 2 * task + 1, 0, 10 + task, "listener");
        }
        trace.start(20 * MS, 0, 1, "broadcaster");
        for (int task = 0; task < tasks; task++) {
            trace.wake(20 * MS + 1 + 2 * task, 1, 10 + task, 0);
        }
        trace.end(21 * MS, 0);
        seal(30);

        assertThat(causesOf("listener")).containsExactly("task broadcaster " + 10 * tasks);
        assertThat(LocalRun.of(folder).segments.get(0).anomalies().counts().get(Anomaly.UNFOLLOWED_WAITS))
                .isPositive();
    }

    @Test
    void aRequestThatIsStolenNamesThePollThatItWasQueuedBehind() throws IOException {
        trace.spawn(8 * MS, 1, "victim", true).start(9 * MS, 0, 1, "victim");
        SpanEvents.enter(trace, 9 * MS + 1, 1, 5, 0, "request", "route", "/cart");
        SpanEvents.exit(trace, 9 * MS + 2, 1, 5, "request", "route", "/cart");
        trace.end(10 * MS, 0);
        driveIo(19 * MS, 1);
        trace.poll(20 * MS, 120 * MS, 0, 2, "blocker").batch().start(30 * MS, 1, 1, "victim");
        SpanEvents.whole(trace, 30 * MS + 1, 30 * MS + 2, 1, 5, "request", "route", "/cart");
        trace.end(31 * MS, 1);
        seal(130);

        assertThat(LocalRun.of(folder).spans)
                .singleElement()
                .extracting(span -> span.waits().heldUp())
                .isEqualTo(new HeldUp(0, 20 * MS, 10 * MS));
    }
}
