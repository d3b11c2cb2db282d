package dev.pollwatch.ingest.discovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.ToyHost;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.AccessDeniedException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** A watch of a bucket that is slow, or refuses some things. */
class BucketTroubleTest {
    private final MockBucket bucket = MockBucket.create();
    private final Following watch = new Following(bucket.uri());
    private final ToyHost host = ToyHost.of("a", Following.START_MS - 180_000);

    @Test
    void aDeniedObjectGetsOneRowAndIsReadOnceItCanBe() throws IOException {
        upload(0, 1, 2);
        bucket.onOpen = deny(host.key(1), "403 Forbidden");
        assertThat(watch.after(0)).containsExactly("a 0 ok", "a 1 ok", "a 2 ok");
        assertThat(watch.after(601)).containsExactly("FLUSH");
        watch.restore(watch.snapshot());
        assertThat(watch.after(0)).isEmpty();
        bucket.onOpen = key -> {};
        assertThat(watch.after(300)).isEmpty();
        assertThat(watch.after(301)).containsExactly("a 1 late END");
        assertThat(watch.after(601)).isEmpty();

        assertThat(rows()).containsExactly("ok", "unreadable: 403 Forbidden", "ok", "late");
    }

    @Test
    void aDeniedObjectThatIsTheOnlyNewOneDoesNotEndTheWatch() throws IOException {
        upload(0);
        watch.after(0);
        upload(1);
        bucket.onOpen = deny(host.key(1), "403 Forbidden");
        watch.after(2);
        assertThat(rows()).containsExactly("ok", "unreadable: 403 Forbidden");
    }

    @Test
    void denyingEverythingIsAnOutageUnlessTheObjectsSayThatTheyAreArchived() throws IOException {
        upload(0, 1);
        bucket.onOpen = deny(".gz", "403 ExpiredToken");
        assertThatThrownBy(() -> watch.after(0)).hasMessageContaining("ExpiredToken");

        bucket.onOpen = deny(".gz", "Status Code: 403; Error Code: InvalidObjectState");
        watch.after(2);
        assertThat(rows()).hasSize(2).allMatch(row -> row.startsWith("unreadable: it is archived"));
    }

    @Test
    void anOutageEndsAListingBeforeEveryFileHasFailed() throws IOException {
        upload(0);
        watch.after(0);
        for (int number = 0; number < 1000; number++) {
            ToyHost.of("host-" + number, host.bootMs()).upload(bucket, 0, watch.nowMs);
        }
        AtomicInteger opens = new AtomicInteger();
        bucket.onOpen = key -> {
            opens.incrementAndGet();
            LockSupport.parkNanos(20_000_000);
            throw new IOException("timed out");
        };
        assertThatThrownBy(() -> watch.after(2)).hasMessageContaining("timed out");
        assertThat(opens).hasValueLessThan(1000);
    }

    @Test
    void aFileThatAReaderGaveUpOnIsTriedAgainUnlessARestoredReaderHasIt() throws IOException {
        upload(0, 1, 2);
        watch.after(0);
        watch.discovery.readFailed(watch.splits.get(0).file(), watch.nowMs);
        watch.discovery.readFailed(watch.splits.get(1).file(), watch.nowMs);
        watch.discovery.readAgain(watch.splits.get(0).file());
        assertThat(watch.after(601)).containsExactly("a 1 late END", "FLUSH");
    }

    @Test
    void aDeniedFileThatTurnsOutToBeOutOfScopeIsNotOpenedAgain() throws IOException {
        Following scoped = new Following(bucket.uri(), "pollwatch.services", "shop");
        upload(0);
        bucket.put(
                "boot-9/trace.0.bin",
                TraceWriter.opened(1, "service", "cart", "boot_id", "boot-9").bytes(),
                scoped.nowMs);
        bucket.onOpen = deny("trace.0.bin", "403 Forbidden");
        assertThat(scoped.after(0)).hasSize(2);

        List<String> opened = new CopyOnWriteArrayList<>();
        bucket.onOpen = opened::add;
        scoped.after(601);
        scoped.sweep();
        assertThat(opened).containsExactly("/traces/boot-9/trace.0.bin");
    }

    @Test
    void aFolderThatCannotBeListedGetsOneRow() throws IOException {
        upload(0);
        bucket.put("lost+found/1", new byte[1], 0);
        bucket.onList = deny("lost+found", "permission denied");
        watch.after(0);
        watch.sweep();
        assertThat(rows())
                .containsExactlyInAnyOrder("ok", "unreadable: the folder cannot be listed: permission denied");
    }

    @Test
    void dumpManifestsAreNotListedButAServiceOfThatNameIs() throws IOException {
        upload(0);
        bucket.put("dumps/1.json", new byte[1], 0);
        bucket.put("2026-06-01/1159/dumps/b/boot-1/1780315140-0.bin.gz", host.segment(0), watch.nowMs);
        List<String> listed = new CopyOnWriteArrayList<>();
        bucket.onList = listed::add;
        assertThat(watch.after(0)).containsExactlyInAnyOrder("a 0 ok", "b 0 ok");
        assertThat(listed).doesNotContain("/traces/dumps");
    }

    @Test
    void aWatchThatFindsNothingNamesTheTrailingSlash() throws IOException {
        watch.after(0);
        assertThat(watch.discovery.warnings())
                .singleElement()
                .asString()
                .contains(bucket.uri(), "no files there", "DIAL9_S3_PREFIX", "//");
    }

    @Test
    void aFileSystemWithoutFlatListingsIsNamed() throws IOException {
        upload(0);
        watch.after(0);
        assertThat(watch.discovery.warnings())
                .singleElement()
                .asString()
                .contains(bucket.uri(), "cannot list a prefix at once", "flink-s3-fs-hadoop");
    }

    @Test
    void theSweepComesRoundByTheClockHoweverFewListingsFitIn() throws IOException {
        upload(0);
        watch.after(0);
        for (int minutes = 30; minutes < 90; minutes++) {
            ToyHost.of("late-" + minutes, watch.nowMs - minutes * 60_000L).upload(bucket, 0, watch.nowMs);
        }
        assertThat(watch.after(30)).hasSize(30);
        assertThat(watch.after(30)).hasSize(30);
    }

    @Test
    void servicesAreListedSideBySide() throws IOException {
        CountDownLatch listing = new CountDownLatch(8);
        for (int service = 0; service < 8; service++) {
            new ToyHost("s" + service, "a", "boot-1", host.bootMs(), Duration.ofMinutes(1))
                    .upload(bucket, 0, watch.nowMs);
        }
        bucket.onList = key -> {
            if (key.matches(".*/time=\\d+")) {
                listing.countDown();
                try {
                    assertThat(listing.await(1, TimeUnit.MINUTES)).isTrue();
                } catch (InterruptedException e) {
                    throw new InterruptedIOException();
                }
            }
        };
        assertThat(watch.after(0)).hasSize(8);
    }

    private void upload(int... indexes) throws IOException {
        for (int index : indexes) {
            host.upload(bucket, index, watch.nowMs);
        }
    }

    private static MockBucket.Hook deny(String suffix, String why) {
        return key -> {
            if (key.endsWith(suffix)) {
                throw new AccessDeniedException(key, null, why);
            }
        };
    }

    private List<String> rows() throws IOException {
        return new LocalRun(Settings.DEFAULT, LocalRun.DEFAULT_LIMITS)
                .run(watch.splits).segments.stream()
                        .map(BucketTroubleTest::describe)
                        .toList();
    }

    private static String describe(SegmentFate report) {
        return report.status() + (report.status().isDamage() ? ": " + report.problem() : "");
    }
}
