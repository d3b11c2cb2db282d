package dev.pollwatch.ingest.discovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.io.Locations;
import dev.pollwatch.ingest.ledger.LedgerFiles;
import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.ingest.segment.SegmentSplit;
import dev.pollwatch.ingest.segment.SegmentStatus;
import dev.pollwatch.store.table.FindingRow;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.SmallFleet;
import dev.pollwatch.support.ToyHost;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class FolderWatchTest {
    private final ToyHost host = ToyHost.of("a", Following.START_MS);

    @TempDir
    Path folder;

    private Following watch;

    @BeforeEach
    void startOnAnEmptyFolder() throws IOException {
        watch = new Following(folder);
        assertThat(watch.after(0)).isEmpty();
    }

    @Test
    void aGapIsAwaitedAndFilled() throws IOException {
        arrive(0, 2);
        assertThat(watch.after(2)).containsExactly("a 0 ok");
        assertThat(watch.after(100)).isEmpty();
        arrive(1);
        assertThat(watch.after(2)).containsExactly("a 1 ok", "a 2 ok");
    }

    @Test
    void aSegmentThatComesAfterTheLatenessIsReadOnceOnItsOwnHoweverOldItsFileLooks() throws IOException {
        arrive(0, 2);
        watch.after(2);
        assertThat(watch.after(117)).isEmpty();
        assertThat(watch.after(1)).containsExactly("BREAK", "a 1 missing BREAK", "a 2 ok");
        host.write(folder, 1, Following.START_MS - 86_400_000);
        assertThat(watch.after(2)).containsExactly("a 1 late END");
        assertThat(watch.after(2)).isEmpty();
    }

    @Test
    void aBacklogWaitsForNoGap() throws IOException {
        host.write(folder, 3, watch.nowMs - 600_000);
        host.write(folder, 5, watch.nowMs - 500_000);
        assertThat(watch.after(2)).containsExactly("a 3 ok BREAK", "a 4 missing BREAK", "a 5 ok");
    }

    @Test
    void theFirstListingLeavesOldFilesAloneForGood() throws IOException {
        host.write(folder, 0, watch.nowMs - 16 * 60_000);
        host.write(folder, 1, watch.nowMs - 14 * 60_000);
        watch = new Following(folder);
        assertThat(watch.after(0)).containsExactly("a 1 ok");
        assertThat(watch.after(2)).isEmpty();
    }

    @Test
    void aSilentProcessIsFlushedThenForgottenAndNeverReadAgain() throws IOException {
        arrive(0);
        watch.after(2);
        assertThat(watch.after(179)).isEmpty();
        assertThat(watch.after(1)).containsExactly("FLUSH");
        arrive(1);
        assertThat(watch.after(2)).containsExactly("a 1 ok");
        assertThat(watch.after(180)).containsExactly("FLUSH");
        assertThat(watch.after(3600 - 180)).containsExactly("END");
        watch.after(86_400);
        assertThat(watch.sweep()).isEmpty();
        assertThat(watch.sweep()).isEmpty();
    }

    @Test
    void aNewBootIsANewTimeline() throws IOException {
        arrive(0);
        new ToyHost("shop", "a", "boot-2", Following.START_MS + 1000, Duration.ofMinutes(1))
                .write(folder, 0, watch.nowMs);
        assertThat(watch.after(2)).containsExactly("a 0 ok", "a 0 ok");
        assertThat(watch.splits).extracting(SegmentSplit::timeline).doesNotHaveDuplicates();
    }

    @Test
    void aRecorderThatNumbersItsFilesFromZeroAgainIsFollowed() throws IOException {
        record(host.segment(0), "trace.0.bin.gz");
        record(host.segment(1), "trace.1.bin.gz");
        assertThat(watch.after(600)).containsExactly("unknown 0 ok", "unknown 1 ok");

        ToyHost again = new ToyHost("shop", "a", "boot-2", watch.nowMs, Duration.ofMinutes(1));
        record(again.segment(0), "trace.0.bin.gz");
        assertThat(watch.after(60)).containsExactly("unknown 0 ok");
        record(again.segment(1), "trace.1.bin.gz");
        assertThat(watch.after(60)).containsExactly("unknown 1 ok");
    }

    @Test
    void aFileThatIsCopiedInAgainIsNotReadAgain() throws IOException {
        arrive(0, 1);
        watch.after(2);
        watch.after(7200);
        arrive(0, 1);
        assertThat(watch.after(2)).isEmpty();
    }

    @Test
    void aSegmentThatIsBeingReplacedByItsTwinIsReadOnceWholeAndWithSymbols() throws IOException {
        byte[] symbolized = host.stuckSegment(0);
        Path plain = record(TraceWriter.opened(1_000_000_000L).bytes(), "trace.0.bin");
        assertThat(watch.after(2)).isEmpty();
        record(Arrays.copyOf(symbolized, symbolized.length / 2), "trace.0.bin.gz");
        assertThat(watch.after(6)).isEmpty();
        record(symbolized, "trace.0.bin.gz");
        Files.delete(plain);
        assertThat(watch.after(2)).containsExactly("unknown 0 ok");
        watch.after(3600);

        LocalRun run = new LocalRun(Settings.DEFAULT, LocalRun.DEFAULT_LIMITS).run(watch.splits);
        assertThat(run.segments).extracting(SegmentFate::status).containsExactly(SegmentStatus.OK);
        assertThat(run.samples)
                .singleElement()
                .satisfies(sample -> assertThat(sample.stack().toString()).contains("shop::wait_for_lock"));
    }

    @Test
    void aTwinThatComesAfterItsSegmentWasReadAddsNothing() throws IOException {
        Path plain = record(host.trace(0).bytes(), "trace.0.bin");
        assertThat(watch.after(6)).containsExactly("unknown 0 ok");
        record(host.segment(0), "trace.0.bin.gz");
        Files.delete(plain);
        assertThat(watch.after(2)).isEmpty();
    }

    @Test
    void foldersAreWalkedWhateverDatesTheyHold() throws IOException {
        arrive(0);
        watch.after(2);
        ToyHost.of("behind", Following.START_MS - Duration.ofDays(365).toMillis())
                .write(folder, 0, watch.nowMs);
        ToyHost.of("ahead", Following.START_MS + Duration.ofDays(365).toMillis())
                .write(folder, 0, watch.nowMs);
        assertThat(watch.after(2)).containsExactlyInAnyOrder("behind 0 ok", "ahead 0 ok");
    }

    @Test
    void aRestoreGoesOnWhereTheSnapshotWasTaken() throws IOException {
        arrive(0, 2);
        watch.after(2);
        byte[] snapshot = watch.snapshot();
        arrive(1, 3);
        assertThat(watch.after(2)).containsExactly("a 1 ok", "a 2 ok", "a 3 ok");
        watch.restore(snapshot);
        watch.after(86_400);
        assertThat(watch.splits.subList(4, watch.splits.size())).isEqualTo(watch.splits.subList(1, 4));
    }

    @Test
    void stateFollowsTheLiveProcessesAndNotTheFilesEverSeen(@TempDir Path ledger) throws IOException {
        watch = new Following(folder, new LedgerFiles(Locations.resolve(ledger.toString())));
        List<Integer> sizes = new ArrayList<>();
        for (int hour = 0; hour < 12; hour++) {
            ToyHost boot = new ToyHost("shop", "a", "boot-" + (10 + hour), watch.nowMs, Duration.ofMinutes(1));
            for (int index = 0; index < 60; index++) {
                Path file = boot.write(folder, index, watch.nowMs);
                assertThat(watch.after(60)).contains("a " + index + " ok");
                watch.commit();
                FileUtils.deleteDirectory(
                        file.getParent().getParent().getParent().toFile());
            }
            sizes.add(watch.snapshot().length);
        }
        assertThat(sizes.get(11)).isEqualTo(sizes.get(3));
    }

    @Test
    void aRecordingThatArrivesInAnyOrderGivesTheRowsAndFindingsOfABackfill() throws IOException {
        List<String> keys = new ArrayList<>(SmallFleet.keys());
        Collections.shuffle(keys, new Random(1));
        for (String key : keys) {
            Files.setLastModifiedTime(
                    SmallFleet.copy(List.of(key), folder).resolve(key), FileTime.fromMillis(watch.nowMs));
            watch.after(5);
            watch.restore(watch.snapshot());
        }
        watch.after(3600);

        LocalRun watched = new LocalRun(Settings.DEFAULT, LocalRun.DEFAULT_LIMITS).run(watch.splits);
        LocalRun backfilled = LocalRun.of(folder);
        assertThat(watched.polls).isNotEmpty().isEqualTo(backfilled.polls);
        assertThat(watched.samples).isNotEmpty().isEqualTo(backfilled.samples);
        assertThat(findings(watched)).isNotEmpty().isEqualTo(findings(backfilled));
    }

    /** As readers see them: the rows of one id add up, and the worst of them speaks for all. */
    private static Map<String, List<Object>> findings(LocalRun run) {
        return run.findings.stream()
                .map(FindingRow::of)
                .collect(Collectors.groupingBy(
                        row -> row.text("finding_id"),
                        Collectors.collectingAndThen(Collectors.toList(), FolderWatchTest::addUp)));
    }

    private static List<Object> addUp(List<Row> rows) {
        Row worst = Collections.max(rows, Comparator.comparingLong(row -> row.number("worst")));
        List<Object> summed =
                new ArrayList<>(List.of(worst.text("severity"), worst.text("message"), worst.number("worst")));
        for (String column : List.of("occurrences", "worker_lost_ns", "others_waited_ns", "runtime_stalled_ns")) {
            summed.add(rows.stream().mapToLong(row -> row.number(column)).sum());
        }
        return summed;
    }

    private void arrive(int... indexes) throws IOException {
        for (int index : indexes) {
            host.write(folder, index, watch.nowMs);
        }
    }

    private Path record(byte[] bytes, String name) throws IOException {
        return Files.setLastModifiedTime(Files.write(folder.resolve(name), bytes), FileTime.fromMillis(watch.nowMs));
    }
}
