package dev.pollwatch.bench;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.pollwatch.base.io.Locations;
import dev.pollwatch.ingest.ledger.Entries;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Partition;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.ToyHost;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.flink.core.fs.FileStatus;

/** Backfills one tiny segment an hour from ten hosts, and prints the most that it used at once. */
public final class History {
    private static final int HOSTS = 10;
    private static final long SAMPLE_EVERY_MS = 2_000;

    private History() {}

    /** Takes {@code write IN DAYS}, {@code backfill IN OUT} or {@code age FOLDER DAYS}. */
    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("write")) {
            write(Path.of(arguments[1]), Integer.parseInt(arguments[2]));
        } else if (arguments[0].equals("age")) {
            age(Path.of(arguments[1]), Integer.parseInt(arguments[2]));
        } else {
            measure(Path.of(arguments[1]), Path.of(arguments[2]));
        }
        System.exit(0);
    }

    private static void write(Path folder, int days) throws IOException {
        long startMs = TraceWriter.WALL_NS / 1_000_000 - Duration.ofDays(days).toMillis();
        for (int number = 0; number < HOSTS; number++) {
            ToyHost host = new ToyHost("shop", "host-" + number, "boot-1", startMs, Duration.ofHours(1));
            for (int index = 0; index < days * 24; index++) {
                host.write(folder, index, startMs);
            }
        }
    }

    /**
     * Makes the output that a watch of the hosts leaves after some days, and three further inputs of one segment. The
     * ledger is real. The tables are links to real files, one for each minute.
     */
    private static void age(Path folder, int days) throws IOException {
        Path out = folder.resolve("out");
        long endMs = TraceWriter.WALL_NS / 1_000_000;
        for (int index = 0; index < 4; index++) {
            ToyHost.of("new", endMs).write(folder.resolve(index == 0 ? "first" : "next-" + (index - 1)), index, endMs);
        }
        CliRun.of("backfill", folder.resolve("first"), "--out", out).assertExit(0);
        OutputFolder output = new OutputFolder(out.toString());
        Entries entries = new Entries();
        for (int minute = 0; minute < days * 24 * 60; minute++) {
            long wallNs = TraceWriter.WALL_NS - (minute + 1) * 60_000_000_000L;
            for (int host = 0; host < HOSTS; host++) {
                entries.addRead(new ProcessId("shop", "host-" + host, "boot-1"), "key", 100, minute, wallNs, wallNs);
            }
        }
        output.ledger().add(entries);
        for (Table table : Table.values()) {
            for (FileStatus real : output.files(table).stream().limit(1).toList()) {
                for (int hour = 1; hour <= days * 24; hour++) {
                    Partition partition = Partition.of("shop", TraceWriter.WALL_NS - hour * Partition.HOUR_NS);
                    Path parts = Files.createDirectories(out.resolve(table.tableName() + "/" + partition.path()));
                    for (int minute = 0; minute < 60; minute++) {
                        Files.createLink(
                                parts.resolve("part-" + minute + ".parquet"), Locations.toLocal(real.getPath()));
                    }
                }
            }
        }
    }

    private static void measure(Path in, Path out) throws Exception {
        UnixOperatingSystemMXBean system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        long startNs = System.nanoTime();
        CompletableFuture<CliRun> run = CompletableFuture.supplyAsync(() -> CliRun.of(
                "backfill",
                in,
                "--out",
                out,
                "--parallelism=2",
                "--window=1h",
                "-Dexecution.checkpointing.interval=2s"));
        long heapBytes = 0;
        long checkpointBytes = 0;
        long openFiles = 0;
        for (long ms = 0; !run.isDone(); ms += 100) {
            Thread.sleep(100);
            openFiles = Math.max(openFiles, system.getOpenFileDescriptorCount());
            checkpointBytes = Math.max(checkpointBytes, largestCheckpoint(out));
            if (ms % SAMPLE_EVERY_MS == 0) {
                System.gc();
                heapBytes = Math.max(
                        heapBytes,
                        ManagementFactory.getMemoryPoolMXBeans().stream()
                                .filter(pool -> pool.getCollectionUsage() != null)
                                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                                .sum());
            }
        }
        System.out.printf(
                "wall %d s, CPU %d s, heap %d MiB, checkpoint %d KiB, %d files open%n",
                (System.nanoTime() - startNs) / 1_000_000_000,
                system.getProcessCpuTime() / 1_000_000_000,
                heapBytes >> 20,
                checkpointBytes >> 10,
                openFiles);
        run.get()
                .assertExit(0)
                .err()
                .lines()
                .filter(line -> line.contains(" of "))
                .limit(1)
                .forEach(System.out::println);
    }

    private static long largestCheckpoint(Path out) {
        try (Stream<Path> files = Files.walk(out.resolve("_pollwatch/checkpoints"))) {
            return files.filter(file -> file.endsWith("_metadata"))
                    .mapToLong(
                            file -> FileUtils.sizeOfDirectory(file.getParent().toFile()))
                    .max()
                    .orElse(0);
        } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
            // There is none yet, or a newer one has just replaced it.
            return 0;
        }
    }
}
