package dev.pollwatch.ingest.discovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.text.UsageException;
import dev.pollwatch.ingest.ledger.Entries;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.store.output.LedgerImport;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Rows;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.RemoteDisk;
import dev.pollwatch.support.ToyHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WatchWithLedgerTest {
    private final MockBucket bucket = MockBucket.create();
    private final ToyHost host = ToyHost.of("a", Following.START_MS - 120_000);

    @TempDir
    Path out;

    @AfterEach
    void stopCounting() {
        RemoteDisk.onRequest = request -> {};
    }

    @Test
    void aCopyUnderAnotherBootIsADuplicateAfterItsProcessIsForgotten() throws IOException {
        Following watch = watch();
        host.upload(bucket, 0, watch.nowMs);
        watch.after(0);
        assertThat(watch.after(2 * 3600)).containsExactly("END");
        output().ledger().add(entries(watch));
        watch.restore(watch.snapshot());

        bucket.put(host.key(0).replace("boot=boot-1", "boot=boot-2"), host.segment(0), watch.nowMs);

        assertThat(watch.sweep()).containsExactly("a 0 duplicate END");
    }

    @Test
    void aStartMakesTheSameRequestsAfterADayAndAfterAMonth() throws IOException {
        host.upload(bucket, 0, Following.START_MS);
        assertThat(requestsAtStart(30)).isEqualTo(requestsAtStart(1)).isLessThan(20);
    }

    @Test
    void aPageStaysOneFileAndARepeatedCommitChangesNothing() throws IOException {
        Following watch = watch();
        host.upload(bucket, 0, watch.nowMs);
        watch.after(0);
        output().ledger().add(entries(watch));
        byte[] once = Files.readAllBytes(files().get(0));
        output().ledger().add(entries(watch));

        assertThat(files()).singleElement().satisfies(file -> assertThat(file).hasBinaryContent(once));
        host.upload(bucket, 1, watch.nowMs);
        assertThat(watch().after(0)).containsExactly("a 1 ok");
    }

    @Test
    void aCommitThatDiesBeforeItDeletesLosesNothing() throws IOException {
        for (int index = 0; index < 2; index++) {
            Following watch = watch();
            host.upload(bucket, index, watch.nowMs);
            assertThat(watch.after(0)).hasSize(1);
            List<Path> before = files();
            byte[] replaced = before.isEmpty() ? null : Files.readAllBytes(before.get(0));
            output().ledger().add(entries(watch));
            if (replaced != null) {
                Files.write(before.get(0), replaced);
            }
        }
        assertThat(files()).hasSize(2);
        assertThat(watch().after(0)).isEmpty();
    }

    @Test
    void aDamagedPageIsNamedWithTheWayOut() throws IOException {
        Following watch = watch();
        host.upload(bucket, 0, watch.nowMs);
        watch.after(0);
        output().ledger().add(entries(watch));
        Files.writeString(files().get(0), "cut");

        assertThatThrownBy(() -> watch().after(0))
                .isInstanceOf(UsageException.class)
                .hasMessageContainingAll(files().get(0).toString(), "built again from the segments table");
    }

    private int requestsAtStart(int days) throws IOException {
        Path folder = out.resolve("days-" + days);
        ToyHost old = new ToyHost(
                "shop", "old", "boot-1", host.bootMs() - Duration.ofDays(days).toMillis(), Duration.ofHours(1));
        Entries entries = new Entries();
        for (int index = 0; index < days * 24; index++) {
            entries.addRead(
                    new ProcessId(old.service(), old.host(), old.boot()),
                    old.key(index),
                    100,
                    index,
                    index,
                    (old.bootMs() + index * 3_600_000L) * 1_000_000);
        }
        new OutputFolder(folder.toString()).ledger().add(entries);
        AtomicInteger requests = new AtomicInteger();
        RemoteDisk.onRequest = request -> requests.incrementAndGet();
        assertThat(new Following(bucket.uri(), new OutputFolder(RemoteDisk.uri(folder)).ledger()).after(0))
                .containsExactly("a 0 ok");
        assertThat(requests).hasPositiveValue();
        return requests.get();
    }

    private Following watch() {
        return new Following(bucket.uri(), output().ledger());
    }

    private OutputFolder output() {
        return new OutputFolder(out.toString());
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> all = Files.walk(out)) {
            return all.filter(Files::isRegularFile).toList();
        }
    }

    private static Entries entries(Following watch) throws IOException {
        Entries entries = new Entries();
        new LocalRun(Settings.DEFAULT, LocalRun.DEFAULT_LIMITS)
                .run(watch.splits)
                .segments
                .forEach(report -> LedgerImport.add(Rows.segment(report, Settings.DEFAULT), entries));
        return entries;
    }
}
