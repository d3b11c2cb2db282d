package dev.pollwatch.store.output;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.support.Await;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.ToyHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class WriterLockTest {
    private static final Duration RENEWAL = Duration.ofMillis(50);

    @Test
    void aWriterThatWasPausedLearnsThatAnotherHasTakenOver() throws Exception {
        MockBucket bucket = MockBucket.create();
        OutputFolder out = new OutputFolder(bucket.uri());
        AtomicBoolean paused = new AtomicBoolean(true);
        bucket.onOpen = key -> {
            if (paused.get() && Thread.currentThread().getName().startsWith("pollwatch-lease")) {
                throw new IOException("cut off");
            }
        };
        WriterLock first = WriterLock.acquire(out, "lock", RENEWAL);
        try (WriterLock second = WriterLock.acquire(out, "lock", RENEWAL)) {
            paused.set(false);
            Await.until("the first notices", () -> first.whyLost() != null);
            assertThat(first.whyLost()).contains("another pollwatch has taken over");

            first.close();
            assertThat(out.read("lock")).isNotEqualTo("released");
            assertThat(second.whyLost()).isNull();
        }
        assertThat(out.read("lock")).isEqualTo("released");
    }

    @Test
    void aWatchStopsWhenItsOutputIsDeleted(@TempDir Path folder) throws Exception {
        Path in = Files.createDirectories(folder.resolve("in"));
        Path out = folder.resolve("out");
        ToyHost.of("web-1", System.currentTimeMillis() - 60_000).write(in, 0, System.currentTimeMillis() - 5_000);
        CompletableFuture<CliRun> watch = CompletableFuture.supplyAsync(() ->
                CliRun.of("watch", in, "--out", out, "--format=none", "-Dexecution.checkpointing.interval=500ms"));
        Await.until("it has written", () -> Files.exists(out.resolve("segments")));

        Files.move(out, folder.resolve("bin"));

        assertThat(watch.get(2, TimeUnit.MINUTES).assertExit(1).err()).contains(out + ": was removed");
    }
}
