package dev.pollwatch.ingest.discovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pollwatch.ingest.segment.SegmentFile;
import dev.pollwatch.ingest.segment.SegmentSplit;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.ToyHost;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class BucketWatchTest {
    private static final long HOUR_MS = 3_600_000;
    private static final long DAY_MS = 24 * HOUR_MS;

    private final MockBucket bucket = MockBucket.create();
    private final Following watch = new Following(bucket.uri());
    private final ToyHost host = ToyHost.of("a", Following.START_MS - 60_000);

    @Test
    void aListingCostsOneEntryMoreForEachDayOfHistory() throws IOException {
        assertThat(costWithHistory(30) - costWithHistory(2)).isEqualTo(28);
    }

    @Test
    void theSweepIsSpreadOverTheListings() throws IOException {
        ToyHost old = ToyHost.of("a", Following.START_MS - 6 * HOUR_MS);
        for (int index = 0; index < 360; index++) {
            old.upload(bucket, index, old.bootMs() + index * 60_000L);
        }
        watch.after(0);
        long whole = bucket.listingCost.getAndSet(0);
        watch.after(2);
        assertThat(bucket.listingCost.get()).isLessThan(whole / 4);
    }

    @Test
    void theSweepFindsLateUploadsDownToItsDepth() throws IOException {
        start();
        ToyHost.of("within", watch.nowMs - 5 * HOUR_MS).upload(bucket, 0, watch.nowMs);
        ToyHost.of("beyond", watch.nowMs - 7 * HOUR_MS).upload(bucket, 0, watch.nowMs);
        assertThat(watch.sweep()).containsExactly("within 0 ok");
        assertThat(watch.sweep()).isEmpty();
    }

    @Test
    void hostsWithClocksAheadHideNeitherTheOthersNorEachOther() throws IOException {
        start();
        List<ToyHost> hosts =
                List.of(host, ToyHost.of("day", watch.nowMs + DAY_MS), ToyHost.of("year", watch.nowMs + 365 * DAY_MS));
        hosts.get(1).upload(bucket, 0, watch.nowMs);
        hosts.get(2).upload(bucket, 0, watch.nowMs);
        assertThat(watch.after(2)).containsExactly("day 0 ok", "year 0 ok");
        for (ToyHost each : hosts) {
            each.upload(bucket, 1, watch.nowMs);
        }
        assertThat(watch.after(60)).containsExactly("a 1 ok", "day 1 ok", "year 1 ok");
    }

    @Test
    void whatAFastClockFiledIsNotReadAgainWhenItsTimeComes() throws IOException {
        start();
        for (int minutes = 0; minutes < 36 * 60; minutes += 5) {
            if (minutes < 8 * 60) {
                new ToyHost("shop", "fast", "boot-" + minutes, watch.nowMs + DAY_MS, Duration.ofMinutes(1))
                        .upload(bucket, 0, watch.nowMs);
            }
            new ToyHost("shop", "right", "boot-" + minutes, watch.nowMs, Duration.ofMinutes(1))
                    .upload(bucket, 0, watch.nowMs);
            watch.after(300);
        }
        assertThat(watch.splits.stream()
                        .map(SegmentSplit::file)
                        .filter(Objects::nonNull)
                        .map(SegmentFile::key))
                .hasSize(1 + 96 + 432)
                .doesNotHaveDuplicates();
    }

    @Test
    void nothingIsSkippedAfterAnOutageOfDays() throws IOException {
        ToyHost hourly = new ToyHost("shop", "a", "boot-1", watch.nowMs - 60_000, Duration.ofHours(1));
        hourly.upload(bucket, 0, watch.nowMs);
        watch.after(0);
        bucket.onList = key -> {
            throw new IOException("connection refused");
        };
        assertThatThrownBy(() -> watch.after(2))
                .isInstanceOf(IOException.class)
                .hasMessage(bucket.uri() + ": connection refused");
        for (int index = 1; index <= 72; index++) {
            hourly.upload(bucket, index, watch.nowMs + index * HOUR_MS);
        }
        bucket.onList = key -> {};
        assertThat(watch.after(73 * 3600)).hasSize(72).allMatch(split -> split.matches("a \\d+ ok"));
    }

    @Test
    void aListingThatFailsHalfWayTakesNothing() throws IOException {
        start();
        host.upload(bucket, 1, watch.nowMs);
        bucket.onOpen = key -> {
            throw new IOException("slow down");
        };
        assertThatThrownBy(() -> watch.after(60)).hasMessageContaining("slow down");
        bucket.onOpen = key -> {};
        assertThat(watch.after(2)).containsExactly("a 1 ok");
    }

    @Test
    void anUploadThatIsRepeatedIsReadOnce() throws IOException {
        start();
        host.upload(bucket, 0, watch.nowMs + 5000);
        assertThat(watch.sweep()).isEmpty();
    }

    @Test
    void aNewServiceComesWithItsBacklogInOrder() throws IOException {
        start();
        ToyHost other = new ToyHost("mail", "m", "boot-1", watch.nowMs - HOUR_MS, Duration.ofMinutes(20));
        for (int index = 0; index < 3; index++) {
            other.upload(bucket, index, watch.nowMs);
        }
        assertThat(watch.after(2)).containsExactly("m 0 ok", "m 1 ok", "m 2 ok");
    }

    @Test
    void aStartTimeReachesFurtherBackThanTheSweep() throws IOException {
        ToyHost daily = new ToyHost("shop", "a", "boot-1", watch.nowMs - 4 * DAY_MS, Duration.ofDays(1));
        for (int index = 0; index < 4; index++) {
            daily.upload(bucket, index, daily.bootMs() + index * DAY_MS);
        }
        Following from = new Following(bucket.uri(), "pollwatch.from", "2026-05-29T00:00:00Z");
        assertThat(from.after(0)).containsExactly("a 1 ok", "a 2 ok", "a 3 ok");
    }

    private void start() throws IOException {
        host.upload(bucket, 0, watch.nowMs);
        assertThat(watch.after(0)).containsExactly("a 0 ok");
    }

    /** The history includes a service that was retired before it began. */
    private static long costWithHistory(int days) throws IOException {
        MockBucket bucket = MockBucket.create();
        ToyHost hourly =
                new ToyHost("shop", "a", "boot-1", Following.START_MS - (days + 2) * DAY_MS, Duration.ofHours(1));
        new ToyHost("retired", "r", "boot-1", hourly.bootMs(), Duration.ofHours(1)).upload(bucket, 0, hourly.bootMs());
        for (int index = 0; index < (days + 2) * 24; index++) {
            hourly.upload(bucket, index, hourly.bootMs() + index * HOUR_MS);
        }
        Following watch = new Following(bucket.uri());
        watch.after(0);
        bucket.listingCost.set(0);
        watch.after(2);
        return bucket.listingCost.get();
    }
}
