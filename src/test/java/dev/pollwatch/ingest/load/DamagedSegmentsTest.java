package dev.pollwatch.ingest.load;

import static dev.pollwatch.support.TraceWriter.field;
import static dev.pollwatch.support.TraceWriter.gzip;
import static dev.pollwatch.support.TraceWriter.opened;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.ingest.segment.SegmentStatus;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import dev.pollwatch.trace.FieldType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DamagedSegmentsTest {
    private static final String HERE = "src/main.rs:1:1";

    private final TraceWriter onePoll = opened(1).poll(10, 20, 0, 7, HERE);

    @TempDir
    private Path folder;

    @Test
    void aCutAtAnyByteKeepsExactlyTheWholeEvents() throws IOException {
        TraceWriter trace = opened(1);
        List<Integer> eventEnds = twentyEvents(trace);
        byte[] whole = trace.bytes();
        // The first poll defines its schemas and its string. After it, every frame is an event.
        int onlyEventsFrom = eventEnds.get(1);

        for (int length = 0; length < whole.length; length++) {
            int cut = length;
            LocalRun run = read(Arrays.copyOf(whole, cut));

            long events = eventEnds.stream().filter(end -> end <= cut).count();
            assertThat(run.segments.get(0).events()).as("events at %d", cut).isEqualTo(events);
            assertThat(run.polls).hasSize((int) events / 2);
            if (cut >= onlyEventsFrom) {
                // The format has no end marker, so a cut between two frames cannot be seen.
                assertThat(run.segments.get(0).status())
                        .as("at %d", cut)
                        .isEqualTo(eventEnds.contains(cut) ? SegmentStatus.OK : SegmentStatus.TRUNCATED);
            }
        }
    }

    @Test
    void gzipCutAtAnyByteKeepsWhatCanBeInflated() throws IOException, DataFormatException {
        TraceWriter trace = opened(1);
        List<Integer> eventEnds = twentyEvents(trace);
        byte[] whole = gzip(trace.bytes());

        for (int length = 0; length < whole.length; length++) {
            SegmentFate report = read(Arrays.copyOf(whole, length)).segments.get(0);

            int inflated = inflatable(whole, length);
            assertThat(report.status()).as("at %d", length).isEqualTo(SegmentStatus.TRUNCATED);
            assertThat(report.events())
                    .as("events at %d", length)
                    .isEqualTo(eventEnds.stream().filter(end -> end <= inflated).count());
        }
    }

    @Test
    void annotationsAndStackPoolsDecode() throws IOException {
        // For type 300, in LEB128: one entry that gives field 0 the key "k" and the value "v".
        onePoll.raw(6, 0xAC, 0x02, 1, 0, 0, 0, 1, 0, 'k', 1, 0, 0, 0, 'v')
                .sample(25, 100, true, "leaf", "root")
                .poll(30, 40, 0, 7, HERE);

        LocalRun run = read(onePoll.bytes());

        assertThat(run.segments.get(0).status()).isEqualTo(SegmentStatus.OK);
        assertThat(run.polls).hasSize(2);
        assertThat(run.samples).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            07 | CORRUPT | unknown frame tag 0x07
            026300000000 | CORRUPT | unknown type id 99
            010900010041010100010066 10 | CORRUPT | unknown field type 0x10
            01010001004101 0000 | CORRUPT | defined twice
            020300000000 ffffffffffffffffffffff | CORRUPT | varint
            020300000000 808040 | CORRUPT | worker id
            5458580001 | CORRUPT | broken header
            5452430002 | UNSUPPORTED | version 2
            03ffffffff00000000ffffffff | TRUNCATED | ends inside
            04ffffffff00000000ffffffff | TRUNCATED | ends inside
            """)
    void aBadFrameKeepsWhatCameBeforeItAndSaysWhere(String frame, SegmentStatus status, String cause)
            throws IOException {
        int offset = onePoll.bytes().length;
        for (byte value : HexFormat.of().parseHex(frame.replace(" ", ""))) {
            onePoll.raw(value);
        }

        LocalRun run = read(onePoll.bytes());

        assertThat(run.polls).hasSize(1);
        assertReport(run, status, cause, String.valueOf(offset));
    }

    @ParameterizedTest
    @CsvSource({"TOKIOTRC...., 0.1 format", "'TRC\0\11', version 9", "<html>, not a dial9 trace"})
    void whatIsNoReadableTraceIsNamed(String content, String cause) throws IOException {
        byte[] bytes = content.getBytes(StandardCharsets.UTF_8);

        assertReport(read(bytes), SegmentStatus.UNSUPPORTED, cause);
        assertReport(read(gzip(bytes)), SegmentStatus.UNSUPPORTED, cause);
    }

    @Test
    void aWrongGzipChecksumIsCorrupt() throws IOException {
        byte[] stored = gzip(onePoll.bytes());
        stored[stored.length - 6] ^= 1;

        assertReport(read(stored), SegmentStatus.CORRUPT, "gzip");
    }

    @Test
    void valuesMayNestSixtyFourDeep() throws IOException {
        assertThat(read(nested(64)).segments.get(0).status()).isEqualTo(SegmentStatus.OK);
        assertReport(read(nested(65)), SegmentStatus.CORRUPT, "nest more than 64");
    }

    @Test
    void aTimeFarFromTheOthersIsCorrupt() throws IOException {
        assertReport(
                read(onePoll.end(Duration.ofDays(31).toNanos(), 0).bytes()),
                SegmentStatus.CORRUPT,
                "1 event dated too far from the others");
    }

    @Test
    void moreThanAGibibyteInflatedIsRefusedWithoutBeingHeld() throws IOException {
        ByteArrayOutputStream bomb = new ByteArrayOutputStream();
        bomb.writeBytes(gzip(onePoll.bytes()));
        byte[] zeros = gzip(new byte[16 << 20]);
        IntStream.range(0, 64).forEach(member -> bomb.writeBytes(zeros));
        com.sun.management.ThreadMXBean threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long allocatedBefore = threads.getCurrentThreadAllocatedBytes();

        assertReport(read(bomb.toByteArray()), SegmentStatus.TOO_LARGE, "1073741824");
        assertThat(threads.getCurrentThreadAllocatedBytes() - allocatedBefore).isLessThan(200 << 20);
    }

    @Test
    void joinedFilesAndGzipMembersAreAllRead() throws IOException {
        byte[] first = onePoll.start(30, 0, 7, HERE).bytes();
        byte[] second = opened(35).end(40, 0).bytes();

        assertThat(read(ArrayUtils.addAll(first, second)).polls).hasSize(2);
        assertThat(read(ArrayUtils.addAll(gzip(first), gzip(second))).polls).hasSize(2);
    }

    private static List<Integer> twentyEvents(TraceWriter trace) {
        List<Integer> ends = new ArrayList<>();
        for (int poll = 1; poll <= 10; poll++) {
            ends.add(trace.start(poll * 1000L, 0, poll * 100L, HERE).bytes().length);
            ends.add(trace.end(poll * 1000L + 300, 0).bytes().length);
        }
        return ends;
    }

    /** How many plain bytes the JDK's inflater gets from the start of a gzip file. */
    private static int inflatable(byte[] gzip, int length) throws DataFormatException {
        int headerBytes = 10;
        Inflater inflater = new Inflater(true);
        inflater.setInput(gzip, headerBytes, Math.max(0, length - headerBytes));
        int inflated = inflater.inflate(new byte[1 << 16]);
        inflater.end();
        return inflated;
    }

    private static byte[] nested(int depth) {
        TraceWriter.Value list = field("deep", FieldType.LIST, List.of());
        for (int level = 1; level < depth; level++) {
            list = field("deep", FieldType.LIST, List.of(list));
        }
        return opened(1).event("App", 5, list).bytes();
    }

    private static void assertReport(LocalRun run, SegmentStatus status, String... phrases) {
        assertThat(run.segments).extracting(SegmentFate::status).containsExactly(status);
        assertThat(run.segments.get(0).problem()).contains(phrases);
    }

    /** The name says plain whatever the bytes are, since only content may decide. */
    private LocalRun read(byte[] stored) throws IOException {
        return LocalRun.of(Files.write(folder.resolve("trace.bin"), stored));
    }
}
