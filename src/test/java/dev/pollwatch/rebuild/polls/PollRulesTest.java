package dev.pollwatch.rebuild.polls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.diagnose.polls.LongPoll;
import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.LocalRun.Poll;
import dev.pollwatch.support.Results;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PollRulesTest {
    private static final String HERE = "src/main.rs:1:1";
    private static final long SECOND_NS = 1_000_000_000L;

    private final TraceWriter trace = TraceWriter.opened(1);

    @TempDir
    private Path folder;

    @Test
    void anUninstrumentedTaskHasADelayOnlyAfterItsSpawn() throws IOException {
        trace.spawn(10, 7, HERE, false).poll(70, 80, 0, 7, HERE).poll(400, 410, 0, 7, HERE);

        assertThat(run().polls)
                .extracting(Poll::delayNs, Poll::delayKind, Poll::waker, Poll::instrumented)
                .containsExactly(tuple(60L, "spawn", null, false), tuple(null, null, null, false));
    }

    @Test
    void theFirstWakeWins() throws IOException {
        trace.wake(20, 4, 7).wake(30, 5, 7).poll(90, 95, 0, 7, HERE);

        assertThat(run().polls)
                .extracting(Poll::delayNs, Poll::delayKind, Poll::waker)
                .containsExactly(tuple(70L, "wake", 4L));
    }

    @Test
    void aWakeDuringAPollCountsFromItsEnd() throws IOException {
        trace.start(10, 0, 7, HERE).wake(30, 4, 7).end(50, 0).poll(80, 90, 0, 7, HERE);

        assertThat(run().polls)
                .extracting(Poll::delayNs, Poll::delayKind, Poll::waker)
                .containsExactly(tuple(null, null, null), tuple(30L, "wake_during_poll", 4L));
    }

    @Test
    void aWakeDuringAPollThatLostItsEndGivesNoDelay() throws IOException {
        trace.start(10, 0, 7, HERE).wake(30, 4, 7).poll(80, 90, 0, 7, HERE);

        assertThat(run().polls)
                .extracting(Poll::closedBy, Poll::endProven, Poll::delayNs)
                .containsExactly(tuple("next_start", false, null), tuple("end", true, null));
    }

    @Test
    void aWakeDuringAPollThatAParkClosesGivesNoDelay() throws IOException {
        trace.start(10, 0, 7, HERE).wake(30, 4, 7).park(50, 0, 100, 0).poll(80, 90, 0, 7, HERE);

        assertThat(run().polls)
                .extracting(Poll::closedBy, Poll::endProven, Poll::delayNs)
                .containsExactly(tuple("park", true, null), tuple("end", true, null));
    }

    @Test
    void aTaskThatStartsElsewhereEndsItsPollThere() throws IOException {
        trace.start(10, 0, 7, HERE).start(40, 1, 7, HERE).end(42, 0).end(60, 1);

        assertThat(run().polls)
                .extracting(Poll::endNs, Poll::closedBy, Poll::endProven)
                .containsExactly(tuple(40L, "task_moved", true), tuple(60L, "end", true));
    }

    @Test
    void aLongPollWithAnUnparkInsideIsUnprovenAndRaisesNothing() throws IOException {
        trace.start(10, 0, 7, HERE).unpark(20, 0, 100, 0, null).end(5 * SECOND_NS, 0);

        LocalRun run = run();

        assertThat(run.polls).extracting(Poll::closedBy, Poll::endProven).containsExactly(tuple("end", false));
        assertThat(Results.count(run, Anomaly.UNPROVEN_POLLS)).isOne();
        assertThat(run.findings).isEmpty();
    }

    @Test
    void tokiosOwnDelayWinsAndTheWakerStays() throws IOException {
        trace.wake(20, 4, 7).start(90, 0, 7, HERE, 0L).end(95, 0);

        assertThat(run().polls)
                .extracting(Poll::delayNs, Poll::delayKind, Poll::waker)
                .containsExactly(tuple(0L, "task_meta", 4L));
    }

    @Test
    void taskZeroIsNeverReadyAndNeverMoves() throws IOException {
        trace.wake(5, 4, 0)
                .start(10, 0, 0, HERE)
                .start(20, 1, 0, HERE)
                .end(30, 0)
                .end(40, 1);

        assertThat(run().polls)
                .extracting(Poll::closedBy, Poll::delayNs)
                .containsExactly(tuple("end", null), tuple("end", null));
    }

    @Test
    void eachBatchHasItsOwnPool() throws IOException {
        trace.poll(10, 20, 0, 7, "first.rs:1:1").batch().poll(15, 25, 1, 8, "second.rs:2:2");

        assertThat(run().polls).extracting(Poll::location).containsExactly("first.rs:1:1", "second.rs:2:2");
    }

    @Test
    void aFileThatEndsJustAfterAStartShowsNoLongPoll() throws IOException {
        trace.start(SECOND_NS, 0, 7, HERE).batch();
        for (int second = 1; second <= 60; second++) {
            trace.poll(second * SECOND_NS, second * SECOND_NS + 100, 1, 8, HERE);
        }

        LocalRun run = run();

        assertThat(run.polls).hasSize(60).allMatch(poll -> poll.worker() == 1);
        assertThat(run.findings).noneMatch(finding -> finding.kind() == LongPoll.KIND);
        assertThat(Results.count(run, Anomaly.UNFINISHED_POLLS)).isOne();
    }

    @Test
    void aMillionPollsOfOneTaskEachGetTheirOwnWake() throws IOException {
        int polls = 1_000_000;
        for (long poll = 1; poll <= polls; poll++) {
            trace.wake(poll * 1000 - poll % 500, poll, 7).poll(poll * 1000, poll * 1000 + 100, (int) poll % 2, 7, HERE);
        }
        BitSet right = new BitSet();
        LongAdder rows = new LongAdder();

        new LocalRun(Settings.DEFAULT, LocalRun.DEFAULT_LIMITS) {
            @Override
            public void polls(PollRows block) {
                rows.add(block.size());
                for (int row = 0; row < block.size(); row++) {
                    int poll = (int) (block.starts[row] / 1000);
                    right.set(
                            poll,
                            block.wakers[row] == poll
                                    && block.delayNs(row) == poll % 500
                                    && block.durationNs(row) == 100
                                    && block.workers[row] == poll % 2);
                }
            }
        }.read(Results.boot(folder, trace));

        assertThat(rows.sum()).isEqualTo(polls);
        assertThat(right.cardinality()).isEqualTo(polls);
    }

    private LocalRun run() throws IOException {
        return LocalRun.of(Results.boot(folder, trace));
    }
}
