package dev.pollwatch.job;

import dev.pollwatch.job.run.RunRecord;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.StallingDisk;
import dev.pollwatch.support.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.util.function.ThrowingConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever is run, stopped, killed, compacted or moved, a last run leaves each event stored once. */
@Tag("slow")
class AnySequenceTest {

    private final List<String> story = new ArrayList<>();
    private TestCluster cluster;
    private Random random;
    private UnreliableUploads uploads;
    private Path out;

    /** The options of the run that has yet to finish, and its last checkpoint below the output. */
    private List<String> unfinishedBackfill;

    private Path checkpoint;

    @TempDir
    Path folder;

    @BeforeEach
    void start() throws Exception {
        cluster = new TestCluster();
        StallingDisk.PERMITS.release(10_000);
    }

    @AfterEach
    void stop() throws Exception {
        cluster.close();
    }

    static IntStream seeds() {
        int first = Integer.getInteger("pollwatch.test.first-seed", 1);
        return IntStream.range(first, first + Integer.getInteger("pollwatch.test.seeds", 4));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void eachEventIsStoredOnce(int seed) throws Exception {
        random = new Random(new SplittableRandom(seed).nextLong());
        uploads = new UnreliableUploads(new Random(random.nextLong()), seed % 3 == 0 ? folder.resolve("in") : null);
        out = folder.resolve("out");
        try {
            for (int step = 0; step < 5; step++) {
                story.add(uploads.arrive());
                if (unfinishedBackfill != null) {
                    backfill(unfinishedBackfill, random.nextBoolean());
                } else if (random.nextBoolean()) {
                    backfill(range(), random.nextBoolean());
                } else {
                    watch();
                }
                tidy();
            }
            if (unfinishedBackfill != null) {
                backfill(unfinishedBackfill, true);
            }
            story.add(uploads.arrive());
            backfill(List.of(), true);
            uploads.assertStoredIn(out);
        } catch (Exception | AssertionError e) {
            throw new AssertionError(
                    "seed " + seed + ": " + String.join("; ", story) + "\n" + ExceptionUtils.getRootCauseMessage(e), e);
        }
    }

    private List<String> range() {
        int first = random.nextInt(UnreliableUploads.SEGMENTS / 2);
        int end = first + 1 + random.nextInt(UnreliableUploads.SEGMENTS - first);
        return switch (random.nextInt(4)) {
            case 0 -> List.of();
            case 1 -> List.of("pollwatch.hosts=a");
            default -> List.of("pollwatch.from=" + uploads.opened(first), "pollwatch.to=" + uploads.opened(end));
        };
    }

    private void backfill(List<String> scope, boolean toItsEnd) throws Exception {
        story.add("backfill " + scope);
        // A slow bucket leaves time to stop it halfway.
        uploads.bucket.onOpen = key -> LockSupport.parkNanos(toItsEnd || !MockBucket.isLoading() ? 0 : 100_000_000);
        run(cluster.backfill(uploads.input(), stalling(), options(scope)), job -> {
            if (toItsEnd) {
                job.finish();
            } else {
                stopSomehow(job);
            }
        });
        unfinishedBackfill = checkpoint == null ? null : scope;
    }

    private void watch() throws Exception {
        List<String> scope = new ArrayList<>(List.of(
                "pollwatch.lateness=300ms",
                "pollwatch.watch.flush-after=500ms",
                "pollwatch.watch.sweep-interval=300ms"));
        if (random.nextBoolean()) {
            scope.add("pollwatch.from=" + uploads.opened(random.nextInt(4)));
        }
        story.add("watch " + scope.subList(3, scope.size()));
        run(cluster.watch(uploads.input(), stalling(), options(scope)), job -> {
            job.checkpoint();
            story.add(uploads.arrive());
            stopSomehow(job);
        });
    }

    private void run(TestCluster.Job job, ThrowingConsumer<TestCluster.Job, Exception> course) throws Exception {
        try (job) {
            course.accept(job);
        } finally {
            StallingDisk.beforeCommit = () -> {};
        }

        OutputFolder output = new OutputFolder(stalling());

        // After a failover that was cut short, a cluster may hold on to the job's slots for
        // minutes.
        cluster.close();
        cluster = new TestCluster();
        // Spares the wait for a killed job's lease to run out.
        Files.deleteIfExists(out.resolve("_pollwatch/lock"));
        checkpoint = RunRecord.unfinished(output) == null
                ? null
                : job.latestCheckpoint(out).map(out::relativize).orElse(checkpoint);
    }

    private void stopSomehow(TestCluster.Job job) throws Exception {
        int way = random.nextInt(5);
        int passing = random.nextInt(6);
        Thread.sleep(random.nextInt(900));
        story.add(
                List.of("kill", "Ctrl-C", "kill in a commit", "lose the TaskManager, kill", "lose the JobManager, kill")
                        .get(way));
        switch (way) {
            case 1 -> {
                job.tryCheckpoint();
                job.tryCheckpoint();
            }
            case 2 -> {
                AtomicInteger commits = new AtomicInteger();
                StallingDisk.beforeCommit = () -> {
                    if (commits.incrementAndGet() > passing) {
                        throw new IllegalStateException("killed");
                    }
                };
                job.tryCheckpoint();
            }
            case 3 -> cluster.killTaskManager();
            case 4 -> job.killJobManager();
            default -> {}
        }
        Thread.sleep(way < 2 ? 0 : 100L * passing);
    }

    private void tidy() throws IOException {
        int choice = random.nextInt(4);
        if (choice == 0 && OutputDigest.count(out, Table.SEGMENTS) > 0) {
            story.add("compact");
            CliRun.ok("compact", out);
        } else if (choice == 1 && Files.exists(out)) {
            story.add("move");
            out = Files.move(out, folder.resolve("out-" + story.size()));
        }
    }

    private String stalling() {
        return "stalling://" + out;
    }

    private String[] options(List<String> scope) {
        List<String> options = new ArrayList<>(scope);
        options.add("parallelism.default=" + (1 + random.nextInt(3)));
        options.add("execution.checkpointing.interval=400ms");
        if (checkpoint != null) {
            options.add("execution.state-recovery.path=" + out.resolve(checkpoint));
        }
        return options.toArray(String[]::new);
    }
}
