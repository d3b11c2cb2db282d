package dev.pollwatch.trace;

import static dev.pollwatch.support.TraceWriter.WALL_NS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.ingest.segment.SegmentStatus;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.SpanEvents;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A wrong time costs its own event, and a long silence costs nothing. */
class WrongTimesTest {
    private static final String HERE = "src/main.rs:1:1";
    private static final long MS = 1_000_000;
    private static final long MINUTE = Duration.ofMinutes(1).toNanos();
    private static final long DAY = Duration.ofDays(1).toNanos();
    private static final long BOOT = 100 * DAY;

    @TempDir
    private Path folder;

    @ParameterizedTest
    @CsvSource({
        "start, 20, true", "end, 20, true", "wake, 20, true", "sample, 20, true",
        "start, 20, false", "start, -20, true", "sample, -20, false", "end, 400, true"
    })
    void anEventOfTheRuntimeIsLeftOutAndItsSegmentSaysSo(String event, int days, boolean sealed) throws IOException {
        long wrongNs = BOOT + days * DAY;
        LocalRun clean = read(sealed, trace -> {});

        LocalRun run = read(sealed, trace -> {
            switch (event) {
                case "start" -> trace.start(wrongNs, 0, 9, HERE);
                case "end" -> trace.end(wrongNs, 0);
                case "wake" -> trace.wake(wrongNs, 1, 2);
                default -> trace.sample(wrongNs, 70, true, "leaf");
            }
        });

        assertThat(run.segments)
                .extracting(SegmentFate::status)
                .containsExactly(SegmentStatus.OK, SegmentStatus.CORRUPT, SegmentStatus.OK);
        assertThat(run.segments.get(1).problem()).contains("1 event dated too far");
        assertSameTimes(run, clean);
    }

    @ParameterizedTest
    @CsvSource({"20", "-20"})
    void aSpanMovesNoSegment(int days) throws IOException {
        LocalRun run = read(true, trace -> SpanEvents.close(trace, BOOT + days * DAY, 5));

        assertSameTimes(run, read(true, trace -> {}));
    }

    @Test
    void aWrongSealMakesNoLaterEventLate() throws IOException {
        write(folder, 0, polls(0).seal(BOOT + 20 * DAY, true));
        write(folder, 1, polls(1).seal(BOOT + 2 * MINUTE - 1, true));

        LocalRun run = LocalRun.of(folder);

        assertThat(run.polls).hasSize(6).allMatch(LocalRun.Poll::endProven);
        assertThat(run.segments)
                .allMatch(segment -> segment.anomalies().counts().isEmpty());
    }

    @ParameterizedTest
    @CsvSource({"20, 0", "0, 20", "-20, 0", "0, -20"})
    void aWrongClockSyncCostsOnlyItsSegment(int monotonicDays, int wallDays) throws IOException {
        long openedNs = BOOT + MINUTE;
        write(folder, 0, polls(0).seal(openedNs - 1, true));
        write(
                folder,
                1,
                new TraceWriter()
                        .sync(openedNs + monotonicDays * DAY, WALL_NS + openedNs + wallDays * DAY)
                        .poll(openedNs + MS, openedNs + 2 * MS, 0, 7, HERE)
                        .batch()
                        .poll(openedNs + MS, openedNs + 2 * MS, 1, 8, HERE)
                        .seal(openedNs + MINUTE - 1, true));
        write(folder, 2, polls(2).seal(openedNs + 2 * MINUTE - 1, true));

        LocalRun run = LocalRun.of(folder);

        assertThat(run.polls)
                .filteredOn(poll -> poll.startNs() < openedNs || poll.startNs() > openedNs + MINUTE)
                .hasSize(6)
                .allMatch(poll -> poll.offsetNs() == WALL_NS && poll.endProven());
        assertThat(run.windows).hasSizeLessThan(100);
    }

    /** Nothing rotates while recording is off, so one segment holds both sides of the pause. */
    @ParameterizedTest
    @CsvSource({"true", "false"})
    void aProcessMayGoOnAfterDaysOfSilence(boolean sealed) throws IOException {
        long laterNs = BOOT + 3 * DAY;
        TraceWriter trace = polls(0).batch().poll(laterNs, laterNs + MS, 0, 7, HERE);
        write(
                folder,
                0,
                sealed ? trace.seal(laterNs + MINUTE, true) : trace.batch().queue(laterNs + MS, "main", 0, 1));

        LocalRun run = LocalRun.of(folder);

        assertThat(run.segments.get(0).status()).isEqualTo(SegmentStatus.OK);
        assertThat(run.polls).hasSize(4);
    }

    private static void assertSameTimes(LocalRun run, LocalRun clean) {
        assertThat(times(run)).isEqualTo(times(clean));
        assertThat(run.windows).hasSameSizeAs(clean.windows);
    }

    private static List<List<?>> times(LocalRun run) {
        return List.of(
                run.polls.stream()
                        .map(poll -> List.of(poll.startNs(), poll.endNs()))
                        .toList(),
                run.segments.stream()
                        .map(segment -> segment.startWallNs() / MINUTE)
                        .toList(),
                run.segments.stream().map(SegmentFate::endWallNs).toList());
    }

    /** Three segments. The fault lies between two polls of the second. */
    private LocalRun read(boolean sealed, Consumer<TraceWriter> fault) throws IOException {
        Path input = folder.resolve(UUID.randomUUID().toString());
        for (int index = 0; index < 3; index++) {
            long endNs = BOOT + (index + 1) * MINUTE - 1;
            TraceWriter trace = polls(index);
            if (index == 1) {
                fault.accept(trace);
            }
            trace.poll(endNs - 2 * MS, endNs - MS, 0, 7, HERE);
            write(input, index, sealed ? trace.seal(endNs, true) : trace);
        }
        return LocalRun.of(input);
    }

    private static TraceWriter polls(int index) {
        long openedNs = BOOT + index * MINUTE;
        TraceWriter trace = TraceWriter.opened(openedNs);
        for (int poll = 1; poll <= 3; poll++) {
            trace.poll(openedNs + 2 * poll * MS, openedNs + (2 * poll + 1) * MS, 0, 7, HERE);
        }
        return trace;
    }

    private static void write(Path input, int index, TraceWriter trace) throws IOException {
        trace.writeTo(input.resolve("boot/trace." + index + ".bin"));
    }
}
