package dev.pollwatch.ingest.discovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.ledger.Ledger;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.ingest.segment.SegmentSplit;
import dev.pollwatch.ingest.segment.SegmentStatus;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.ToyHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A backfill that plans as it goes gives what one plan of everything gives. */
@Tag("slow")
class SlicedBackfillTest {
    @TempDir
    Path folder;

    private int largestState;
    private int largestSlice;

    enum Layout {
        HIVE(ToyHost::key),
        PLAIN((host, index) -> host.key(index)
                .replaceFirst("version=1/date=(.*)/service=(.*)/time=(.*)/instance=(.*)/boot=", "$1/$3/$2/$4/")),
        UNDER_A_DATE((host, index) -> "2030-01-01/" + host.key(index)),
        ON_DISK((host, index) -> host.boot() + "/trace." + index + ".bin.gz");

        final BiFunction<ToyHost, Integer, String> key;

        Layout(BiFunction<ToyHost, Integer, String> key) {
            this.key = key;
        }
    }

    @ParameterizedTest
    @EnumSource
    void slicesGiveTheSameRowsWithOrWithoutARestoreBetweenThem(Layout layout) throws IOException {
        Random random = new Random(layout.ordinal());
        for (int number = 0; number < 6; number++) {
            ToyHost host = new ToyHost(
                    "service-" + number % 2,
                    "host-" + number,
                    "boot-" + number,
                    Following.START_MS + random.nextInt(600) * 60_000L,
                    Duration.ofMinutes(1 + random.nextInt(60)));
            for (int index = random.nextInt(3); index < 25; index++) {
                if (random.nextInt(12) > 0) {
                    host.trace(index).writeTo(folder.resolve(layout.key.apply(host, index)));
                }
            }
        }
        LocalRun whole = LocalRun.of(folder);
        assertThat(whole.segments).anyMatch(report -> report.status() == SegmentStatus.MISSING);

        for (boolean restoring : List.of(false, true)) {
            LocalRun sliced = run(plan(7, restoring, folder));
            assertThat(sliced.polls).isEqualTo(whole.polls);
            assertThat(rows(sliced)).isEqualTo(rows(whole));
        }
        assertThat(largestSlice).isLessThan(whole.segments.size() / 3);
    }

    @Test
    void stateDoesNotGrowWithTheHistory() throws IOException {
        plan(50, false, history(10));
        int ofTenDays = largestState;
        assertThat(plan(50, false, history(100))).hasSize(100 * 24);
        assertThat(largestState).isLessThan(ofTenDays * 11 / 10);
        assertThat(largestSlice).isLessThan(60);
    }

    @Test
    void theFirstSliceListsOnlyTheFirstDays() throws IOException {
        MockBucket bucket = MockBucket.create();
        upload(bucket, 100);
        List<String> listed = new CopyOnWriteArrayList<>();
        bucket.onList = listed::add;

        new Discovery(settings(bucket.uri()), Horizon.ALL, Ledger.Source.EMPTY, 10).list(0, 0);

        assertThat(listed).hasSizeLessThan(100 * 24 / 10).noneMatch(key -> key.matches(".*-08-.*"));
    }

    @Test
    void aSliceThatFailsIsListedAgain() throws IOException {
        MockBucket bucket = MockBucket.create();
        upload(bucket, 2);
        Discovery discovery = new Discovery(settings(bucket.uri()), Horizon.ALL, Ledger.Source.EMPTY, 10);
        List<SegmentSplit> splits = new ArrayList<>();
        while (!discovery.finished()) {
            bucket.onOpen = key -> {
                throw new IOException("slow down");
            };
            assertThatThrownBy(() -> discovery.list(0, 0)).hasMessageContaining("slow down");
            bucket.onOpen = key -> {};
            splits.addAll(discovery.apply(discovery.list(0, 0)));
        }
        assertThat(splits).hasSize(48).allMatch(split -> split.verdict() == SegmentStatus.OK);
    }

    @Test
    void copiesInOtherSlicesCountOnce() throws IOException {
        ToyHost host = new ToyHost("unknown", "unknown", "boot-1", Following.START_MS, Duration.ofMinutes(1));
        for (int index = 0; index < 30; index++) {
            host.write(folder, index, 0);
            host.trace(index).writeTo(folder.resolve("copies/trace." + index + ".bin"));
        }
        Files.copy(folder.resolve("copies/trace.3.bin"), folder.resolve("for-the-ticket.bin"));

        LocalRun sliced = run(plan(5, true, folder));

        assertThat(sliced.polls).hasSize(30 * ToyHost.POLLS_PER_SEGMENT);
        assertThat(sliced.segments)
                .filteredOn(report -> report.status() != SegmentStatus.OK)
                .hasSize(31)
                .allMatch(report -> report.status() == SegmentStatus.DUPLICATE);
    }

    private List<SegmentSplit> plan(int sliceFiles, boolean restoring, Object input) throws IOException {
        List<SegmentSplit> splits = new ArrayList<>();
        Discovery discovery = new Discovery(settings(input), Horizon.ALL, Ledger.Source.EMPTY, sliceFiles);
        while (!discovery.finished()) {
            List<SegmentSplit> slice = discovery.apply(discovery.list(0, 0));
            splits.addAll(slice);
            byte[] state = WireWriter.encode(discovery::write);
            largestSlice = Math.max(largestSlice, slice.size());
            largestState = Math.max(largestState, state.length);
            if (restoring) {
                discovery = new Discovery(settings(input), Horizon.ALL, Ledger.Source.EMPTY, sliceFiles);
                discovery.restore(new WireReader(state));
            }
        }
        return splits;
    }

    private static String history(int days) throws IOException {
        MockBucket bucket = MockBucket.create();
        upload(bucket, days);
        return bucket.uri();
    }

    /** A segment an hour, from a host that restarts each day. */
    private static void upload(MockBucket bucket, int days) throws IOException {
        for (int day = 0; day < days; day++) {
            long bootMs = Following.START_MS + Duration.ofDays(day).toMillis();
            ToyHost host = new ToyHost("shop", "a", "boot-" + (1000 + day), bootMs, Duration.ofHours(1));
            for (int index = 0; index < 24; index++) {
                host.upload(bucket, index, bootMs);
            }
        }
    }

    private static DiscoverySettings settings(Object input) {
        return DiscoverySettings.once(List.of(input.toString()), Scope.ALL, 1 << 30);
    }

    private static LocalRun run(List<SegmentSplit> splits) throws IOException {
        return new LocalRun(Settings.DEFAULT, LocalRun.DEFAULT_LIMITS).run(splits);
    }

    private static List<String> rows(LocalRun run) {
        return run.segments.stream()
                .map(report -> Arrays.asList(
                                report.segment().process(),
                                report.segment().index(),
                                report.status(),
                                report.anomalies().counts())
                        .toString())
                .sorted()
                .toList();
    }
}
