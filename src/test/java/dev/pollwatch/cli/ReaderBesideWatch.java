package dev.pollwatch.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Partition;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.Launched;
import dev.pollwatch.support.ToyHost;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Queries an output while a watch commits to it every 200 ms. No hour's sum may ever fall. */
final class ReaderBesideWatch {
    private static final int QUERIES = Integer.getInteger("pollwatch.test.queries", 30);
    private static final int LEAST_RISES = 5;
    private static final int INTERVAL_MS = 200;
    private static final Instant BOOT = Instant.ofEpochSecond(0, TraceWriter.WALL_NS);

    private final Path folder;
    private final OutputFolder out;
    private final TreeMap<Long, Long> pollsByHour = new TreeMap<>();
    private int queries;
    private int rises;
    private volatile boolean enough;

    private record Hour(long startNs, long polls) {}

    ReaderBesideWatch(Path folder, String out) {
        this.folder = folder;
        this.out = new OutputFolder(out);
    }

    void run(List<String> flags) throws Exception {
        Path in = Files.createDirectories(folder.resolve("in/boot-1"));
        ExecutorService recorder = Executors.newSingleThreadExecutor();
        try (Launched watch = Launched.pollwatch(
                "watch",
                in.getParent(),
                "--out=" + out,
                "--from=" + BOOT,
                "--detail=all",
                "-Dexecution.checkpointing.interval=" + INTERVAL_MS + "ms",
                "-Dpollwatch.watch.interval=" + INTERVAL_MS + "ms",
                "-Dpollwatch.watch.flush-after=2s",
                flags)) {
            Future<Integer> recorded = recorder.submit(() -> record(in));
            watch.await("it has begun", () -> out.read("format-version") != null && query() > 0);
            queries = 0;
            while (queries < QUERIES) {
                query();
            }
            watch.await("the sum has risen", () -> query() > 0 && rises >= LEAST_RISES);
            enough = true;
            long polls = (long) recorded.get() * ToyHost.POLLS_PER_SEGMENT;
            watch.await("all " + polls + " polls are counted", () -> query() == polls);
            System.out.printf(
                    "%s: %d queries, in which the sum rose %d times to %d and never fell%n",
                    out, queries, rises, polls);
        } finally {
            recorder.shutdownNow();
        }
    }

    /** Gives each commit a minute's segment. Returns how many there were. */
    private int record(Path in) throws IOException, InterruptedException {
        ToyHost host = ToyHost.of("web-1", BOOT.toEpochMilli());
        int index = 0;
        for (; !enough; index++) {
            Path draft = Files.write(folder.resolve("draft"), host.segment(index));
            Files.move(draft, in.resolve("trace." + index + ".bin.gz"));
            Thread.sleep(INTERVAL_MS);
        }
        return index;
    }

    /** Reads only the hours that still get files, so that a long run does not slow down. */
    private long query() throws IOException {
        long fromNs = (pollsByHour.isEmpty() ? TraceWriter.WALL_NS : pollsByHour.lastKey()) - 2 * Partition.HOUR_NS;
        Scope scope = new Scope(List.of(), List.of(), fromNs, Long.MAX_VALUE, List.of());
        TreeMap<Long, Long> now = new TreeMap<>();
        try (Database database = Database.open(out, scope, folder.resolve("cache"))) {
            database.attach(Table.POLLS);
            database.forEach(
                    Hour.class,
                    hour -> now.put(hour.startNs, hour.polls),
                    "SELECT start_ns - start_ns % ? AS start_ns, count(*) AS polls FROM polls GROUP BY 1",
                    Partition.HOUR_NS);
        }
        queries++;
        pollsByHour
                .tailMap(fromNs)
                .forEach((hour, polls) -> assertThat(now.getOrDefault(hour, 0L))
                        .as("the hour from %d in query %d", hour, queries)
                        .isGreaterThanOrEqualTo(polls));
        rises += now.equals(pollsByHour.tailMap(fromNs)) ? 0 : 1;
        pollsByHour.putAll(now);
        return pollsByHour.values().stream().mapToLong(Long::longValue).sum();
    }
}
