package dev.pollwatch.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import com.sun.management.ThreadMXBean;
import dev.pollwatch.ingest.segment.SegmentStatus;
import dev.pollwatch.store.table.FindingRow;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import dev.pollwatch.trace.JsonDump;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.GZIPInputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;

/** Whatever is done to a segment's bytes, all that comes of it is a status. */
@Tag("slow")
class DamagedBytesTest {
    private static final Duration HANG = Duration.ofMinutes(1);
    private static final long MOST_ALLOCATED_BYTES = 256 << 20;
    private static final long SECOND_NS = 1_000_000_000L;
    private static final String REAL =
            "testdata/fleet/version=1/date=2026-12-25/service=shop/time=0556/instance=web-4/boot=dwoc-104/1798178212-3.bin.gz";

    enum Packing {
        PLAIN,
        DAMAGED_THEN_GZIPPED,
        GZIPPED_THEN_DAMAGED
    }

    @Property(tries = 1500, seed = "1", shrinking = ShrinkingMode.OFF)
    void aMadeUpSegmentBetweenTwoWholeOnes(@ForAll long seed, @ForAll Packing packing) throws IOException {
        Random random = new Random(seed);
        TraceWriter trace = TraceWriter.opened(
                RandomTimeline.START_NS, "boot_id", "abcd-1", "runtime.main", "0,1", "cpu.profile.frequency_hz", "99");
        RandomTimeline.of(random, 60).forEach(event -> event.writeTo(trace.queue(event.timeNs(), "main", 3, 9)));
        assertOnlyGivesAStatus(damage(trace.seal(160 * SECOND_NS, true).bytes(), packing, random));
    }

    @Property(tries = 300, seed = "2", shrinking = ShrinkingMode.OFF)
    void aRealSegment(@ForAll long seed, @ForAll Packing packing) throws IOException {
        try (InputStream in = new GZIPInputStream(Files.newInputStream(Path.of(REAL)))) {
            assertOnlyGivesAStatus(damage(in.readAllBytes(), packing, new Random(seed)));
        }
    }

    private static void assertOnlyGivesAStatus(byte[] stored) throws IOException {
        try (Scratch scratch = new Scratch()) {
            Path boot = scratch.folder().resolve("abcd-1");
            whole(90 * SECOND_NS).writeTo(boot.resolve("trace.0.bin"));
            Files.write(boot.resolve("trace.1.bin"), stored);
            whole(170 * SECOND_NS).writeTo(boot.resolve("trace.2.bin"));

            assertTimeoutPreemptively(HANG, () -> {
                LocalRun run = LocalRun.of(boot);
                JsonDump.print(stored, stored.length, 1 << 30, Writer.nullWriter());
                run.findings.forEach(FindingRow::of);

                assertThat(((ThreadMXBean) ManagementFactory.getThreadMXBean()).getCurrentThreadAllocatedBytes())
                        .isLessThan(MOST_ALLOCATED_BYTES);
                assertThat(run.segments)
                        .filteredOn(
                                report -> "trace.1.bin".equals(report.segment().key()))
                        .singleElement()
                        .matches(
                                report -> report.status() == SegmentStatus.OK || report.problem() != null,
                                "names its problem");
                assertThat(run.polls).allMatch(poll -> poll.endNs() >= poll.startNs());
                assertThat(run.polls)
                        .filteredOn(poll -> "whole.rs:1:1".equals(poll.location()))
                        .hasSize(2);
            });
        }
    }

    private static TraceWriter whole(long openedNs) {
        return TraceWriter.opened(openedNs, "boot_id", "abcd-1")
                .poll(openedNs + 10, openedNs + 20, 7, 77, "whole.rs:1:1")
                .seal(openedNs + 5 * SECOND_NS, true);
    }

    private static byte[] damage(byte[] plain, Packing packing, Random random) throws IOException {
        return switch (packing) {
            case PLAIN -> mutate(plain, random);
            case DAMAGED_THEN_GZIPPED -> TraceWriter.gzip(mutate(plain, random));
            case GZIPPED_THEN_DAMAGED -> mutate(TraceWriter.gzip(plain), random);
        };
    }

    private static byte[] mutate(byte[] original, Random random) {
        byte[] bytes = original.clone();
        for (int left = 1 + random.nextInt(3); left > 0 && bytes.length > 0; left--) {
            int at = random.nextInt(bytes.length);
            int length = Math.min(bytes.length - at, 1 + random.nextInt(10));
            switch (random.nextInt(8)) {
                case 0 -> bytes = Arrays.copyOf(bytes, at);
                case 1 -> Arrays.fill(bytes, at, at + length, (byte) 0xFF);
                case 2 -> Arrays.fill(bytes, at, at + length, (byte) 0);
                case 3 -> System.arraycopy(original, random.nextInt(original.length - length), bytes, at, length);
                case 4 -> bytes[at] = (byte) random.nextInt();
                default -> bytes[at] ^= (byte) (1 << random.nextInt(8));
            }
        }
        return bytes;
    }
}
