package dev.pollwatch.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.cli.Main;
import dev.pollwatch.ingest.discovery.Discovery;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Launched;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.ToyHost;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** No one file stops a backfill, and no amount of them. */
@Tag("slow")
class LongHistoryTest {
    private static final long START_MS =
            TraceWriter.WALL_NS / 1_000_000 - Duration.ofDays(365).toMillis();

    private final MockBucket bucket = MockBucket.create();
    private final ToyHost host = ToyHost.of("a", START_MS);

    @TempDir
    private Path in;

    @TempDir
    private Path out;

    @Test
    void filesThatCannotBeReadCostOnlyThemselvesAndTheNextRunTriesThemAgain() throws IOException {
        for (int index = 0; index < 9; index++) {
            host.upload(bucket, index, START_MS);
        }
        bucket.onOpen = key -> {
            if (key.endsWith(host.key(2))) {
                throw new AccessDeniedException(key, null, "403 Forbidden");
            } else if (key.endsWith(host.key(5)) && MockBucket.isLoading()) {
                throw new IOException("Input/output error");
            }
        };
        backfill().assertExit(3);
        assertThat(query("SELECT concat_ws(' ', segment_index, status, problem) FROM segments WHERE status <> 'ok'"))
                .containsExactlyInAnyOrder("2 unreadable 403 Forbidden", "5 unreadable Input/output error");
        assertThat(OutputDigest.count(out, Table.POLLS)).isEqualTo(7 * ToyHost.POLLS_PER_SEGMENT);

        // Meanwhile one that was read has been archived.
        bucket.onOpen = key -> {
            if (key.endsWith(host.key(0))) {
                throw new AccessDeniedException(key, null, "InvalidObjectState");
            }
        };
        assertThat(backfill().assertExit(0).err()).contains("Reading 2 segments");
        assertThat(OutputDigest.count(out, Table.POLLS)).isEqualTo(9 * ToyHost.POLLS_PER_SEGMENT);
    }

    @Test
    void theLedgerStandsWithoutTheTableAndIsBuiltAgainFromACompactedOne() throws IOException {
        for (int index = 0; index < 2; index++) {
            host.upload(bucket, index, START_MS);
            backfill().assertExit(0);
        }
        CliRun.of("compact", out).assertExit(0);
        assertThat(new OutputFolder(out.toString()).files(Table.SEGMENTS)).hasSize(1);

        FileUtils.deleteDirectory(out.resolve("_pollwatch/ledger").toFile());
        assertThat(backfill().assertExit(0).err()).contains("Nothing new: 2 segments");
        FileUtils.deleteDirectory(out.resolve("segments").toFile());
        assertThat(backfill().assertExit(0).err()).contains("Nothing new: 2 segments");
    }

    @Test
    void severalSlicesGiveAboutOneFileForEachTableHourAndSubtask() throws Exception {
        int hours = 120;
        int hosts = Discovery.SLICE_FILES / hours + 4;
        for (int number = 0; number < hosts; number++) {
            ToyHost hourly = new ToyHost("shop", "host-" + number, "boot-1", START_MS, Duration.ofHours(1));
            for (int index = 0; index < hours; index++) {
                hourly.write(in, index, START_MS);
            }
        }

        launch("-Xmx512m", "--parallelism=2", "--window=1h").succeed();

        assertThat(query("SELECT count(*) || ' ' || status FROM segments GROUP BY status"))
                .containsExactly(hosts * hours + " ok");
        assertThat(query("SELECT count(scheduling_delay_ns) FROM polls"))
                .as("every poll but a boot's first, so segments were joined across slices")
                .containsExactly(String.valueOf(hosts * (hours * ToyHost.POLLS_PER_SEGMENT - 1)));
        for (Table table : List.of(Table.POLLS, Table.SEGMENTS, Table.SPAWN_WINDOWS)) {
            assertThat(new OutputFolder(out.toString()).files(table)).hasSizeLessThan(hours * 5 / 2);
        }
    }

    @Test
    void aSmallHeapHoldsOutAgainstFloodsOfEventsAndOfMetadata() throws Exception {
        host.write(in, 0, START_MS);
        // The first fits in the heap, but its events do not. The second does not fit at all.
        floodOfPollEnds(in.resolve("flood.bin.gz"), 90);
        floodOfPollEnds(in.resolve("deluge.bin.gz"), 330);
        String large = "x".repeat(900_000);
        for (int index = 0; index < 400; index++) {
            long openedNs = (1 + index) * 1_000_000_000L;
            TraceWriter.opened(openedNs, "boot_id", "wordy-1", "note", large)
                    .poll(openedNs + 1, openedNs + 9, 0, 7, "src/main.rs:1:1")
                    .writeTo(in.resolve("wordy-1/trace." + index + ".bin.gz"));
        }

        try (Launched backfill = launch("-Xmx320m", "-Dpollwatch.frontier.max-size=32mb")) {
            assertThat(backfill.exitCode()).as(backfill.err()).isEqualTo(3);
        }

        assertThat(query("SELECT boot_id || ' ' || status || ' ' || count(*) FROM segments GROUP BY boot_id, status"))
                .containsExactlyInAnyOrder("boot-1 ok 1", "flood ok 1", "deluge too_large 1", "wordy-1 ok 400");
        assertThat(OutputDigest.count(out, Table.POLLS)).isEqualTo(400 + ToyHost.POLLS_PER_SEGMENT);
    }

    /** Ends a nanosecond apart, so that all of them lie within the sequencer's look-ahead. */
    private static void floodOfPollEnds(Path file, int megabytes) throws IOException {
        TraceWriter trace = TraceWriter.opened(1_000_000_000L).end(1_000_000_001L, 0);
        byte[] start = trace.bytes();
        byte[] longer = trace.end(1_000_000_002L, 0).bytes();
        byte[] frame = Arrays.copyOfRange(longer, start.length, longer.length);
        byte[] chunk = new byte[1_000_000 / frame.length * frame.length];
        for (int at = 0; at < chunk.length; at += frame.length) {
            System.arraycopy(frame, 0, chunk, at, frame.length);
        }
        try (OutputStream gzip = new GZIPOutputStream(Files.newOutputStream(file))) {
            gzip.write(start);
            for (int i = 0; i < megabytes; i++) {
                gzip.write(chunk);
            }
        }
    }

    /** In a process of its own, which may have 400 files open. */
    private Launched launch(String heap, String... options) throws IOException {
        List<String> command = new ArrayList<>(
                Launched.java(Main.class, "backfill", in, "--out", out, "-Drestart-strategy.type=none"));
        command.add(command.indexOf(Main.class.getName()), heap);
        command.addAll(0, List.of("sh", "-c", "ulimit -n 400 && exec \"$@\"", "sh"));
        command.addAll(List.of(options));
        return new Launched(command);
    }

    private CliRun backfill() {
        return CliRun.of("backfill", bucket.uri(), "--out", out, "--parallelism", 1);
    }

    private List<String> query(String sql) throws IOException {
        return OutputDigest.query(out, sql);
    }
}
