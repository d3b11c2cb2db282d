package dev.pollwatch.bench;

import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.Await;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.SpanEvents;
import dev.pollwatch.support.TestCluster;
import dev.pollwatch.support.ToyHost;
import dev.pollwatch.support.TraceWriter;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.commons.io.FileUtils;
import org.apache.flink.core.fs.FileStatus;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.config.Configurator;

/**
 * Plays hours of a fleet through the real watch job, as fast as it goes. Each round is a minute: a segment from every
 * host, and a checkpoint. It prints the heap and the checkpoint's size.
 */
public final class Soak {
    private static final Duration ROTATION = Duration.ofMinutes(1);
    private static final int UPTIME_MINUTES = 60;
    private static final int PRINT_EVERY_MINUTES = 30;
    private static final int REQUESTS_PER_SEGMENT = 12;
    private static final long MS = 1_000_000;
    private static final String LOCATION = "src/main.rs:1:1";

    private Soak() {}

    /** Takes a scratch folder, the hosts and the hours. */
    public static void main(String[] arguments) throws Exception {
        Path in = Files.createDirectories(Path.of(arguments[0], "in"));
        Path out = Path.of(arguments[0], "out");
        int hosts = Integer.parseInt(arguments[1]);
        int minutes = 60 * Integer.parseInt(arguments[2]);
        long startMs = Instant.now()
                .truncatedTo(ChronoUnit.HOURS)
                .minus(minutes, ChronoUnit.MINUTES)
                .toEpochMilli();
        // Longer than any round, so that only a process that has ended falls silent.
        long silenceMs = 5_000 + 10L * hosts;

        // Hours pass in minutes, so every host's clock looks slow.
        Configurator.setLevel("dev.pollwatch.job.monitor.HostClocks", Level.ERROR);
        System.out.println("hour segments heap_mib checkpoint_kib files written_kib");
        try (TestCluster cluster = new TestCluster();
                TestCluster.Job job = cluster.watch(
                        in,
                        out,
                        "pollwatch.detail=notable",
                        "execution.checkpointing.interval=1d",
                        "pollwatch.watch.sweep-interval=1s",
                        "pollwatch.watch.flush-after=" + silenceMs + "ms",
                        "pollwatch.watch.forget-after=" + 2 * silenceMs + "ms")) {
            for (int minute = 1; minute <= minutes; minute++) {
                Path staged = Path.of(arguments[0], "staged");
                for (int host = 0; host < hosts; host++) {
                    record(host, minute - 1, startMs, staged);
                }
                Files.move(staged, in.resolve("dial9-traces"));
                long segments = (long) minute * hosts;
                Await.until("the round is read", () -> job.metric("numSegments") >= segments);
                FileUtils.cleanDirectory(in.toFile());
                String checkpoint = job.checkpoint();
                if (minute % PRINT_EVERY_MINUTES == 0) {
                    print(minute, segments, checkpoint, out);
                }
            }
            job.commitUntil(
                    "every segment has its row",
                    () -> OutputDigest.count(out, Table.SEGMENTS) >= (long) minutes * hosts);
        }
        System.out.println(OutputDigest.query(
                out,
                "SELECT count(*) || ' ' || status || ' from ' || count(DISTINCT (host, boot_id)) || ' processes' FROM segments GROUP BY status"
                        + " UNION ALL SELECT sum(spans) || ' spans in windows' FROM span_windows"));
    }

    private static void print(int minute, long segments, String checkpoint, Path out) {
        long checkpointBytes = FileUtils.sizeOfDirectory(new File(URI.create(checkpoint)));
        System.gc();
        long heapBytes =
                ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        List<FileStatus> written = new ArrayList<>();
        for (Table table : Table.values()) {
            written.addAll(new OutputFolder(out.toString()).files(table));
        }
        System.out.printf(
                Locale.ROOT,
                "%4.1f %8d %8d %14d %5d %11d%n",
                minute / 60.0,
                segments,
                heapBytes >> 20,
                checkpointBytes >> 10,
                written.size(),
                written.stream().mapToLong(FileStatus::getLen).sum() >> 10);
    }

    /** Hosts take turns to restart, so that the same share does in every round. */
    private static void record(int number, int minute, long startMs, Path folder) throws IOException {
        int index = Math.min(minute, (minute + number) % UPTIME_MINUTES);
        int bootMinute = minute - index;
        ToyHost host = new ToyHost(
                "service-" + number % 4,
                "host-" + number,
                "boot-" + (1000 + bootMinute),
                startMs + bootMinute * ROTATION.toMillis(),
                ROTATION);
        Files.setLastModifiedTime(
                segment(host, index).writeTo(folder.resolve(host.key(index))),
                FileTime.fromMillis(System.currentTimeMillis() - 2000));
    }

    /** Requests to three routes. Each is a task of its own, with one step inside its span. */
    private static TraceWriter segment(ToyHost host, int index) {
        long sinceBootNs = index * ROTATION.toNanos();
        long openedNs = 1000 * MS + sinceBootNs;
        TraceWriter trace = new TraceWriter()
                .sync(openedNs, host.bootMs() * MS + sinceBootNs)
                .metadata(openedNs, "boot_id", host.boot());
        for (int request = 0; request < REQUESTS_PER_SEGMENT; request++) {
            long task = 1 + (long) index * REQUESTS_PER_SEGMENT + request;
            long ns = openedNs + MS + request * ROTATION.toNanos() / REQUESTS_PER_SEGMENT;
            String route = "/route-" + request % 3;
            trace.spawn(ns, task, LOCATION, true).start(ns + 100, request % 2, task, LOCATION);
            SpanEvents.enter(trace, ns + 200, task, 2 * task, 0, "request", "route", route);
            SpanEvents.enter(trace, ns + 300, task, 2 * task + 1, 0, "query");
            SpanEvents.exit(trace, ns + MS, task, 2 * task + 1, "query");
            SpanEvents.close(trace, ns + MS + 100, 2 * task + 1);
            SpanEvents.exit(trace, ns + MS + 200, task, 2 * task, "request", "route", route);
            SpanEvents.close(trace, ns + MS + 300, 2 * task);
            trace.terminate(ns + MS + 400, task).end(ns + MS + 500, request % 2);
        }
        return trace.seal(openedNs + ROTATION.toNanos() - 1, true);
    }
}
