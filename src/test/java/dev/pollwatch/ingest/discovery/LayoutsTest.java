package dev.pollwatch.ingest.discovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.Results;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which files are read, and whose they are taken to be. */
class LayoutsTest {
    private static final long S = 1_000_000_000L;
    private static final long EPOCH = TraceWriter.WALL_NS / S;

    @TempDir
    private Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2026-06-01/0000/shop/web-1/1780272000-0.bin.gz | | shop on web-1 (unknown)
            pre/fix/2026-06-01/0000/shop/web-1/abcd-1/1780272000-0.bin | | shop on web-1 (abcd-1)
            2026-06-01/0000/shop/us-east-1/i-1/abcd-1/1780272000-0.bin.gz | | shop on us-east-1/i-1 (abcd-1)
            2026-06-01/0000/shop/us-east-1/i-1/1780272000-0.bin.gz | instance_path us-east-1/i-1 | shop on us-east-1/i-1 (unknown)
            2026-06-01/0000/shop/web-1/mine/1780272000-0.bin.gz | instance_path web-1 | shop on web-1 (mine)
            a=%/version=1/date=2026-06-01/service=a%3db/time=0000/instance=us-east-1%2Fi-1/boot=x+y%2525/1780272000-0.bin.gz | | a=b on us-east-1/i-1 (x+y%25)
            version=1/date=2026-06-01/service=shop/time=0000/instance=web-1/boot=abcd-1/1780272000-0.bin.gz | boot_id efgh-2 | shop on web-1 (efgh-2)
            my traces: #1?/abcd-1/trace.0.bin | | unknown on unknown (abcd-1)
            abcd-1/trace.0.bin | service_name shop instance_path web-1 boot_id efgh-2 | shop on web-1 (efgh-2)
            lone.bin.gz | | unknown on unknown (lone)
            """)
    void theKeyAndTheMetadataNameTheProcess(String key, String metadata, String process) throws IOException {
        segment(0, metadata == null ? new String[0] : metadata.split(" ")).writeTo(folder.resolve(key));

        LocalRun run = LocalRun.of(folder);

        assertThat(run.polls).extracting(poll -> poll.process().toString()).containsExactly(process);
        assertThat(run.segments)
                .singleElement()
                .matches(report ->
                        report.problem() == null && key.equals(report.segment().key()));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "2026-06-01/0000/shop/us-east-1/i-N",
                "2026-06-01/0000/shop/us-east-1/i-N/abcd-1",
                "version=1/date=2026-06-01/service=shop/time=0000/instance=us-east-1%2Fi-N/boot=abcd-1"
            })
    void aSlashDoesNotCutAHostShort(String layout) throws IOException {
        segment(0).writeTo(folder.resolve(layout.replace("N", "1") + "/1780272000-0.bin.gz"));
        segment(0).writeTo(folder.resolve(layout.replace("N", "2") + "/1780272000-0.bin.gz"));
        Scope second = Scope.of(List.of(), List.of("us-east-1/i-2"), null, null, Instant.EPOCH);

        assertThat(LocalRun.of(folder).polls)
                .extracting(poll -> poll.process().host())
                .containsExactly("us-east-1/i-1", "us-east-1/i-2");
        assertThat(Results.read(second, folder).polls)
                .extracting(poll -> poll.process().host())
                .containsExactly("us-east-1/i-2");
    }

    @Test
    void aKeyThatStaysAmbiguousIsReported() throws IOException {
        segment(0).writeTo(folder.resolve("2026-06-01/0000/shop/us-east-1/i-1/1780272000-0.bin.gz"));

        LocalRun run = LocalRun.of(folder);

        assertThat(run.segments.get(0).problem()).contains("ambiguous");
        assertThat(Results.count(run, Anomaly.AMBIGUOUS_KEY)).isOne();
    }

    @Test
    void aRestartWithoutABootIdIsAnotherTimeline() throws IOException {
        TraceWriter.opened(S)
                .start(2 * S, 0, 7, "a.rs:1:1")
                .writeTo(folder.resolve("2026-06-01/0000/shop/web-1/" + (EPOCH + 1) + "-0.bin"));
        TraceWriter.opened(70 * S)
                .end(71 * S, 0)
                .writeTo(folder.resolve("2026-06-01/0001/shop/web-1/" + (EPOCH + 70) + "-0.bin"));

        LocalRun run = LocalRun.of(folder);

        assertThat(Results.statuses(run)).containsExactly("0 ok", "0 ok");
        assertThat(run.polls).isEmpty();
    }

    @Test
    void otherFilesAreSkipped() throws IOException {
        for (String name : List.of(
                "abcd-1/trace.0.bin",
                "abcd-1/trace.1.bin.active",
                "abcd-1/.lock",
                "abcd-1/._trace.0.bin",
                "dumps/7.json",
                "flamegraph-data/v11/part.bin",
                "out/_pollwatch/state.bin",
                "out/polls/service=shop/date=2026-06-01/hour=00/part-0.parquet")) {
            segment(0).writeTo(folder.resolve(name));
        }
        Files.createSymbolicLink(folder.resolve("abcd-1/loop"), folder);

        assertThat(LocalRun.of(folder).segments)
                .extracting(report -> report.segment().key())
                .containsExactly("abcd-1/trace.0.bin");
    }

    @Test
    void ofTwinsTheOneWithSymbolsIsRead() throws IOException {
        segment(0).writeTo(folder.resolve("abcd-1/trace.0.bin"));
        segment(0).writeTo(folder.resolve("abcd-1/trace.0.bin.gz"));

        LocalRun run = LocalRun.of(folder);

        assertThat(run.polls).hasSize(1);
        assertThat(run.segments)
                .extracting(report -> report.segment().key() + " " + report.status())
                .containsExactlyInAnyOrder("abcd-1/trace.0.bin duplicate", "abcd-1/trace.0.bin.gz ok");
    }

    @Test
    void aHalfWrittenTwinGivesWayToTheWholeOne() throws IOException {
        Path plain = segment(0).writeTo(folder.resolve("abcd-1/trace.0.bin"));
        Files.write(
                folder.resolve("abcd-1/trace.0.bin.gz"),
                Arrays.copyOf(TraceWriter.gzip(Files.readAllBytes(plain)), 60));

        LocalRun run = LocalRun.of(folder);

        assertThat(run.polls).hasSize(1);
        assertThat(Results.statuses(run)).containsExactly("0 duplicate", "0 ok");
    }

    @Test
    void aSegmentGivenTwiceCountsOnceWhateverItIsCalled() throws IOException {
        Path file = segment(0, "boot_id", "abcd-1").writeTo(folder.resolve("abcd-1/trace.0.bin"));
        segment(1, "boot_id", "abcd-1").writeTo(folder.resolve("abcd-1/trace.1.bin"));
        segment(1, "boot_id", "abcd-1").writeTo(folder.resolve("copies/1780272060-1.bin.gz"));
        segment(1, "boot_id", "abcd-1").writeTo(folder.resolve("copies/for-the-ticket.bin"));

        LocalRun run = LocalRun.of(folder, file);

        assertThat(run.polls).hasSize(2);
        assertThat(Results.statuses(run)).containsExactly("-1 duplicate", "0 duplicate", "0 ok", "1 duplicate", "1 ok");
    }

    @Test
    void anUnreadableCopyDoesNotTakeTheWholeOnesTurn() throws IOException {
        String boot = "/version=1/date=2026-06-01/service=shop/time=0000/instance=web-1/boot=abcd-1/";
        TraceWriter.opened(S)
                .start(2 * S, 0, 7, "a.rs:1:1")
                .seal(5 * S, true)
                .writeTo(folder.resolve("a" + boot + (EPOCH + 1) + "-0.bin"));
        TraceWriter.opened(5 * S + 9).end(6 * S, 0).writeTo(folder.resolve("a" + boot + (EPOCH + 5) + "-1.bin"));
        Files.createFile(Files.createDirectories(folder.resolve("b" + boot)).resolve((EPOCH + 5) + "-1.bin"));

        LocalRun run = LocalRun.of(folder);

        assertThat(Results.statuses(run)).containsExactly("0 ok", "1 ok", "1 truncated");
        assertThat(run.polls).hasSize(1);
    }

    @Test
    void twoUnreadableFilesOfOneNameAreNotCopies() throws IOException {
        Files.writeString(Files.createDirectory(folder.resolve("a")).resolve("data.bin"), "one thing");
        Files.writeString(Files.createDirectory(folder.resolve("b")).resolve("data.bin"), "another");

        assertThat(Results.statuses(LocalRun.of(folder))).containsExactly("-1 unsupported", "-1 unsupported");
    }

    @Test
    void aHugeGapGetsABoundedNumberOfRows() throws IOException {
        segment(0).writeTo(folder.resolve("abcd-1/trace.0.bin"));
        segment(1).writeTo(folder.resolve("abcd-1/trace.4000000000.bin"));

        assertThat(LocalRun.of(folder).segments)
                .hasSize(1002)
                .anyMatch(report -> String.valueOf(report.problem()).endsWith("up to 3999999999"));
    }

    /** Segments open each minute, and the third is lost. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            | | 0 ok,1 ok,2 missing,3 ok,4 ok,5 ok
            2026-06-01T00:03:30Z | | 3 ok,4 ok,5 ok
            2026-06-01T00:04:30Z | | 4 ok,5 ok
            2026-06-01T02:04+02:00 | 2026-06-01T00:05 | 4 ok
            | 2026-06-01T00:01:00Z | 0 ok
            2026-06-01T00:00:30Z | 2026-06-01T00:03:30Z | 0 ok,1 ok,2 missing,3 ok
            -270s | | 5 ok
            """)
    void aRangeReadsTheSegmentsThatOverlapIt(String from, String to, String statuses) throws IOException {
        for (int index : new int[] {0, 1, 3, 4, 5}) {
            segment(index)
                    .writeTo(folder.resolve("bucket/2026-06-01/000"
                            + index
                            + "/shop/web-1/abcd-1/"
                            + (EPOCH + 60 * index)
                            + "-"
                            + index
                            + ".bin.gz"));
            segment(index).writeTo(folder.resolve("local/abcd-1/trace." + index + ".bin"));
        }
        Scope scope = Scope.of(List.of(), List.of(), from, to, Instant.ofEpochSecond(EPOCH + 600));

        for (String input : List.of("bucket", "local")) {
            assertThat(Results.statuses(Results.read(scope, folder.resolve(input))))
                    .as(input)
                    .containsExactly(statuses.split(","));
        }
    }

    @Test
    void servicesAreChosenByKeyOrByMetadata() throws IOException {
        for (String service : List.of("shop", "cart")) {
            segment(0)
                    .writeTo(folder.resolve("version=1/date=2026-06-01/service="
                            + service
                            + "/time=0000/instance=web-1/boot=abcd-1/1780272000-0.bin"));
            segment(0, "service_name", service).writeTo(folder.resolve(service + "/efgh-2/trace.0.bin"));
        }

        LocalRun run = Results.read(Scope.of(List.of("cart"), List.of(), null, null, Instant.EPOCH), folder);

        assertThat(run.polls)
                .extracting(poll -> poll.process().toString())
                .containsExactly("cart on unknown (efgh-2)", "cart on web-1 (abcd-1)");
    }

    /** Opens at a full minute of wall time, and has one poll near its end. */
    private static TraceWriter segment(int minute, String... metadata) {
        long openedNs = (1000 + 60L * minute) * S;
        return new TraceWriter()
                .sync(openedNs, TraceWriter.WALL_NS + 60 * S * minute)
                .metadata(openedNs, metadata)
                .poll(openedNs + 59 * S, openedNs + 59 * S + 5, 0, 7, "src/main.rs:1:1");
    }
}
