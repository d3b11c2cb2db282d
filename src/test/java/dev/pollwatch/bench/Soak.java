package dev.pollwatch.bench;

import dev.pollwatch.output.OutputFolder;
import dev.pollwatch.support.Await;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.TestCluster;
import dev.pollwatch.support.ToyHost;
import dev.pollwatch.table.Table;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.commons.io.FileUtils;
import org.apache.flink.core.fs.FileStatus;

/**
 * Plays a day of a fleet through the real watch job, a segment per host and round, and prints the
 * heap and the checkpoint's size after each round.
 */
public final class Soak {
    private static final Duration DAY = Duration.ofDays(1);
    private static final Duration UPTIME = Duration.ofHours(6);

    private Soak() {}

    /** Takes a scratch folder, the hosts, a segment's minutes, and a round's least seconds. */
    public static void main(String[] arguments) throws Exception {
        Path in = Files.createDirectories(Path.of(arguments[0], "in"));
        Path out = Path.of(arguments[0], "out");
        int hosts = Integer.parseInt(arguments[1]);
        Duration rotation = Duration.ofMinutes(Long.parseLong(arguments[2]));
        long roundMs = 1000 * Long.parseLong(arguments[3]);
        long startMs = Instant.now().minus(DAY).truncatedTo(ChronoUnit.HOURS).toEpochMilli();
        int rounds = (int) DAY.dividedBy(rotation);

        System.out.println("hour segments heap_mib checkpoint_kib files written_kib seconds");
        try (TestCluster cluster = new TestCluster();
                TestCluster.Job job =
                        cluster.watch(
                                in,
                                out,
                                "pollwatch.detail=notable",
                                "pollwatch.window=" + rotation.toMinutes() + "min",
                                "execution.checkpointing.interval=1d",
                                "pollwatch.watch.interval=500ms",
                                "pollwatch.watch.sweep-interval=1s",
                                "pollwatch.watch.flush-after=" + 3 * roundMs + "ms",
                                "pollwatch.watch.forget-after=" + 4 * roundMs + "ms")) {
            for (int round = 0; round < rounds; round++) {
                long beganMs = System.currentTimeMillis();
                Path staged = Path.of(arguments[0], "staged");
                for (int host = 0; host < hosts; host++) {
                    record(host, round, startMs, rotation, staged);
                }
                Files.move(staged, in.resolve("dial9-traces"));
                long segments = (round + 1L) * hosts;
                Await.until("the round is read", () -> job.metric("numSegments") >= segments);
                FileUtils.cleanDirectory(in.toFile());
                long checkpointBytes =
                        FileUtils.sizeOfDirectory(new File(URI.create(job.checkpoint())));
                System.gc();
                List<FileStatus> written = new ArrayList<>();
                long heapBytes = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
                for (Table table : Table.values()) {
                    written.addAll(new OutputFolder(out.toString()).files(table));
                }
                long tookMs = System.currentTimeMillis() - beganMs;
                System.out.printf(
                        Locale.ROOT,
                        "%4.1f %8d %8d %14d %5d %11d %7.1f%n",
                        (round + 1) * rotation.toMinutes() / 60.0,
                        segments,
                        heapBytes >> 20,
                        checkpointBytes >> 10,
                        written.size(),
                        written.stream().mapToLong(FileStatus::getLen).sum() >> 10,
                        tookMs / 1000.0);
                Thread.sleep(Math.max(0, roundMs - tookMs));
            }
            job.commitUntil(
                    "every segment has its row",
                    () -> OutputDigest.count(out, Table.SEGMENTS) >= (long) rounds * hosts);
        }
        System.out.println(
                OutputDigest.query(
                        out,
                        "SELECT count(*) || ' ' || status || ' from ' || count(DISTINCT (host, boot_id)) || ' processes' FROM segments GROUP BY status"));
    }

    /** Hosts take turns to restart, so that the same share does in every round. */
    private static void record(int host, int round, long startMs, Duration rotation, Path folder)
            throws IOException {
        int index = Math.min(round, (int) ((round + host) % UPTIME.dividedBy(rotation)));
        int bootRound = round - index;
        new ToyHost(
                        "service-" + host % 4,
                        "host-" + host,
                        "boot-" + (1000 + bootRound),
                        startMs + bootRound * rotation.toMillis(),
                        rotation)
                .write(folder, index, System.currentTimeMillis() - 2000);
    }
}
