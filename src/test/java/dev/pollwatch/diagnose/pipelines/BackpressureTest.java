package dev.pollwatch.diagnose.pipelines;

import static dev.pollwatch.support.TraceWriter.varint;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.rule.Severity;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A feeder that takes ten turns a second, and a receiver that makes one call for each job. */
class BackpressureTest {
    private static final long MS = 1_000_000;
    private static final long TICK_NS = 100 * MS;
    private static final long FEEDER = 1;
    private static final long RECEIVER = 2;

    @TempDir
    Path folder;

    private final TraceWriter trace = TraceWriter.opened(MS, "boot_id", "boot");
    private long nowNs = TICK_NS;
    private long rssBytes = 100 << 20;

    /** The receiver takes a job from the feeder at every so many ticks, or never for 0. */
    private void feed(int seconds, int jobEvery) {
        pass(seconds, tick -> {
            boolean sends = jobEvery > 0 && tick % jobEvery == 0;
            turn(0, FEEDER, sends ? RECEIVER : 0);
            if (sends) {
                trace.poll(nowNs + 2 * MS, nowNs + 3 * MS, 0, RECEIVER, "receiver");
                turn(5, RECEIVER, 0);
            }
        });
    }

    private void pass(int seconds, IntConsumer atEachTick) {
        for (int tick = 0; tick < 10 * seconds; tick++, nowNs += TICK_NS) {
            atEachTick.accept(tick);
            trace.event("ProcessResourceUsageEvent", nowNs + 50 * MS, varint("max_rss_bytes", rssBytes));
            trace.poll(nowNs + 60 * MS, nowNs + 60 * MS + 1, 0, 0, "other");
        }
    }

    /** I/O wakes a task, which may wake another. */
    private void turn(long afterMs, long task, long woken) {
        long ns = nowNs + afterMs * MS;
        trace.park(ns, 0, 7, 0).wake(ns + 1, 1L << 40, task, 0).unpark(ns + 2, 0, 7, 0, null);
        trace.start(ns + 3, 0, task, task == FEEDER ? "feeder" : "receiver");
        if (woken != 0) {
            trace.wake(ns + 4, task, woken, 0);
        }
        trace.end(ns + 5, 0);
    }

    private List<Finding> findings() throws IOException {
        trace.seal(nowNs, true).writeTo(folder.resolve("boot/trace.0.bin"));
        return LocalRun.of(folder).findings.stream()
                .filter(one -> one.kind().equals(Backpressure.KIND))
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"60, WARNING", "700, CRITICAL"})
    void aReceiverThatStopsIsCriticalOnceItsPipelineIsKnownToBeSteady(int seconds, Severity severity)
            throws IOException {
        feed(seconds, 1);
        feed(3, 0);
        pass(40, tick -> {});

        assertThat(findings())
                .isNotEmpty()
                .allMatch(one -> one.severity() == severity
                        && "stopped".equals(one.cause())
                        && "receiver".equals(one.location()));
    }

    @Test
    void aFeederThatOnlyTicksAfterItsTrafficHasEndedIsIdle() throws IOException {
        feed(600, 1);
        pass(300, tick -> {
            if (tick % 300 == 299) {
                turn(0, FEEDER, 0);
            }
        });

        assertThat(findings()).isEmpty();
    }

    @Test
    void aBatchThatTidiesUpAndSleepsIsLearntAfterItsFirstRun() throws IOException {
        long secondRunNs = TraceWriter.WALL_NS + nowNs + 153_000 * MS;
        for (int run = 0; run < 5; run++) {
            feed(30, 1);
            feed(3, 0);
            pass(120, tick -> {});
        }

        assertThat(findings())
                .allMatch(
                        one -> one.severity() == Severity.WARNING && one.cases().startNs() < secondRunNs);
    }

    @Test
    void lessWorkIsNoBackpressureThoughMemoryGrows() throws IOException {
        feed(120, 2);
        for (int part = 0; part < 12; part++) {
            rssBytes += 1 << 20;
            feed(10, 50);
        }

        assertThat(findings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0, false", "10000, true"})
    void aReceiverThatIsNeverWokenFallsBehindOnlyIfMemoryGrows(long bytesPerTick, boolean found) throws IOException {
        feed(120, 1);
        pass(60, tick -> {
            rssBytes += bytesPerTick;
            turn(0, FEEDER, 0);
            if (tick % 10 == 0) {
                turn(5, RECEIVER, 0);
            }
        });

        assertThat(findings().stream().map(Finding::location).distinct())
                .isEqualTo(found ? List.of("receiver") : List.of());
    }
}
