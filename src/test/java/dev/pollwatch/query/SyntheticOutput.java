package dev.pollwatch.query;

import dev.pollwatch.base.io.Locations;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.diagnose.verdict.Assessment;
import dev.pollwatch.diagnose.verdict.Assessor;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.report.Report;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.output.RowFile;
import dev.pollwatch.store.parquet.StreamFile;
import dev.pollwatch.store.table.Column;
import dev.pollwatch.store.table.ColumnType;
import dev.pollwatch.store.table.FindingRow;
import dev.pollwatch.store.table.Partition;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Rows;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Part;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.commons.codec.digest.DigestUtils;

/** Writes an output row by row, for cases that no recording holds. Closing it finishes its files. */
public final class SyntheticOutput implements AutoCloseable {
    /** 2026-01-05T10:00:00Z, where window 0 starts. */
    public static final long START_NS = 1_767_607_200_000_000_000L;

    public static final long WINDOW_NS = 10_000_000_000L;
    public static final long MS = 1_000_000;

    private final Path root;
    private final Map<Path, Open> writers = new HashMap<>();
    private final RowFile.Room room = new RowFile.Room();
    private final Map<List<String>, String> stackIds = new HashMap<>();
    private long stackDay;

    /** With none, stacks are stored as before release 0.3. */
    String ownCrate;

    private record Open(Path path, OutputStream stream, RowFile file) {}

    public SyntheticOutput(Path root) {
        this.root = root;
        new OutputFolder(root.toString()).prepareForWriting();
    }

    /** Has stacks stored anew, on a day that is counted from that of window 0. */
    public void storeStacksOn(long day) {
        if (day != stackDay) {
            stackIds.clear();
            stackDay = day;
        }
    }

    public Process process(String host) {
        return process("shop", host, "boot");
    }

    public Process process(String service, String host, String bootId) {
        return new Process(service, host, bootId);
    }

    /** Adds a row. A required column that it leaves unset gets zero, false or nothing. */
    public void add(Row row) {
        whole(row);
        Path folder =
                root.resolve(row.table().tableName()).resolve(row.partition().path());
        try {
            if (!writers.containsKey(folder)) {
                Path path = Files.createDirectories(folder).resolve("part-" + UUID.randomUUID() + ".parquet");
                OutputStream stream = Files.newOutputStream(path);
                writers.put(
                        folder,
                        new Open(
                                path, stream, new RowFile(row.table(), row.partition(), new StreamFile(stream), room)));
            }
            writers.get(folder).file.add(row);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Fills the columns that a test left out, and that must not be null. */
    public static Row whole(Row row) {
        for (Column column : row.table().columns()) {
            if (!column.nullable() && row.get(column.name()) == null) {
                row.set(column.name(), blank(column.type()));
            }
        }
        return row;
    }

    /** Gives rows to an assessor, as the end of a backfill does. */
    public static void feed(Assessor assessor, List<Row> rows) {
        for (Row row : rows) {
            Rows.sums(whole(row)).forEach(assessor::add);
            if (row.table() == Table.FINDINGS) {
                assessor.add(row.as(FindingRow.class).finding());
            }
        }
    }

    /** What {@code report} makes of some rows, in a new folder under {@code parent}. It judges their routes itself. */
    public static Assessment assess(Path parent, List<Row> rows) {
        try {
            Path folder = Files.createTempDirectory(parent, "_out");
            try (SyntheticOutput out = new SyntheticOutput(folder)) {
                rows.forEach(out::add);
            }
            try (Database database = Database.open(new OutputFolder(folder.toString()), Scope.ALL, folder)) {
                return Report.assess(database, false);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Object blank(ColumnType type) {
        return switch (type) {
            case INT32 -> 0;
            case INT64 -> 0L;
            case BOOLEAN -> false;
            case TEXT -> "";
            case DOUBLE -> 0.0;
            case TEXT_LIST -> List.of();
            case TEXT_MAP, COUNT_MAP, FIGURE_MAP, HISTOGRAM -> Map.of();
        };
    }

    /** A histogram of about this many log-normal values, in the job's buckets. */
    public static Map<Long, Long> histogram(long count, double medianNs, double sigma) {
        Map<Long, Long> histogram = new TreeMap<>();
        double below = 0;
        for (long low = 64; low < medianNs * Math.exp(5 * sigma); ) {
            long width = Long.highestOneBit(low) / 32;
            double z = Math.log((low + width / 2.0) / medianNs) / sigma;
            double upTo = below + count * width * Math.exp(-z * z / 2) / (low * sigma * Math.sqrt(2 * Math.PI));
            if (Math.round(upTo) > Math.round(below)) {
                histogram.put(low + width / 2, Math.round(upTo) - Math.round(below));
            }
            below = upTo;
            low += width;
        }
        return histogram;
    }

    @Override
    public void close() throws IOException {
        for (Open open : writers.values()) {
            open.file.finish(Locations.resolve(open.path.toString()), () -> Files.size(open.path));
            open.stream.close();
        }
        writers.clear();
    }

    /** Makes the rows of one process. They are stored by {@link #add}, after any changes. */
    public final class Process {
        private final String service;
        private final String host;
        private final String bootId;

        private Process(String service, String host, String bootId) {
            this.service = service;
            this.host = host;
            this.bootId = bootId;
        }

        public Row row(Table table, int window) {
            long startNs = START_NS + window * WINDOW_NS;
            Row row = new Row(table, Partition.of(service, startNs))
                    .set("host", host)
                    .set("boot_id", bootId);
            return table.has("window_ns") ? row.set("window_start_ns", startNs).set("window_ns", WINDOW_NS) : row;
        }

        public Row segment(int firstWindow, int windows) {
            return row(Table.SEGMENTS, firstWindow)
                    .set("key", host + "/" + firstWindow + ".bin.gz")
                    .set("status", "ok")
                    .set("detail", "all")
                    .set("clock_source", "sync")
                    .set("start_ns", START_NS + firstWindow * WINDOW_NS)
                    .set("end_ns", START_NS + (firstWindow + windows) * WINDOW_NS - 1);
        }

        public Row polls(int window, String spawnLoc, Map<Long, Long> durations, Map<Long, Long> delays) {
            return row(Table.SPAWN_WINDOWS, window)
                    .set("spawn_loc", spawnLoc)
                    .set("polls", count(durations))
                    .set("busy_ns", sum(durations))
                    .set("duration_sum_ns", sum(durations))
                    .set("max_duration_ns", Collections.max(durations.keySet()))
                    .set("duration_histogram", durations)
                    .set("measured_polls", count(delays))
                    .set("delay_sum_ns", delays.isEmpty() ? null : sum(delays))
                    .set("max_delay_ns", delays.isEmpty() ? null : Collections.max(delays.keySet()))
                    .set("delay_histogram", delays);
        }

        public Row worker(int window, int workerId, long busyNs) {
            return row(Table.WORKER_WINDOWS, window)
                    .set("worker_id", workerId)
                    .set("busy_ns", busyNs)
                    .set("observed_ns", WINDOW_NS);
        }

        /** Spans that all took the same time, in one part. A request has no parent. */
        public Row spans(int window, String route, String name, String parent, long spans, Part part, long eachNs) {
            return row(Table.SPAN_WINDOWS, window)
                    .set("route", route)
                    .set("request_name", "request")
                    .set("name", name)
                    .set("parent_name", parent)
                    .set("role", parent == null ? "request" : "step")
                    .set("spans", spans)
                    .set("failures", 0L)
                    .set("with_status", 0L)
                    .set("elapsed_ns", spans * eachNs)
                    .set(part.name().toLowerCase(Locale.ROOT) + "_ns", spans * eachNs)
                    .set("max_elapsed_ns", eachNs)
                    .set("elapsed_histogram", Map.of(eachNs, spans));
        }

        public Row requests(int window, String route, long requests, Part part, long eachNs) {
            return spans(window, route, "request", null, requests, part, eachNs);
        }

        /** CPU samples inside polls. */
        public Row samples(int window, String spawnLoc, long samples, String... leafFirst) {
            return row(Table.STACK_WINDOWS, window)
                    .set("stack_id", stack(leafFirst))
                    .set("source", "cpu")
                    .set("spawn_loc", spawnLoc)
                    .set("on_worker", true)
                    .set("in_poll", true)
                    .set("samples", samples);
        }

        /** One long poll that starts with its window, and harms nobody. */
        public Row longPoll(int window, String spawnLoc, long durationNs) {
            long startNs = START_NS + window * WINDOW_NS;
            return row(Table.FINDINGS, window)
                    .set("finding_id", DigestUtils.md5Hex(host + bootId + window + spawnLoc))
                    .set("kind", "long_poll")
                    .set("severity", "warning")
                    .set("cause", "unknown")
                    .set("start_ns", startNs)
                    .set("end_ns", startNs + durationNs)
                    .set("example_start_ns", startNs)
                    .set("example_end_ns", startNs + durationNs)
                    .set("spawn_loc", spawnLoc)
                    .set("occurrences", 1L)
                    .set("worst", durationNs)
                    .set("unit", "ns")
                    .set("worker_lost_ns", durationNs)
                    .set("others_waited_ns", 0L)
                    .set("runtime_stalled_ns", 0L)
                    .set("message", "A poll from " + spawnLoc + " took " + Human.duration(durationNs) + ".");
        }

        /** Stores a stack if it is new, and returns its id. */
        public String stack(String... leafFirst) {
            return stackIds.computeIfAbsent(List.of(leafFirst), frames -> {
                String id = DigestUtils.md5Hex(String.join("\0", frames));
                add(new Row(Table.STACKS, Partition.of(service, START_NS + stackDay * 24 * Partition.HOUR_NS))
                        .set("stack_id", id)
                        .set("frames", frames)
                        .set(
                                "own_functions",
                                ownCrate == null
                                        ? null
                                        : frames.stream()
                                                .filter(frame -> frame.startsWith(ownCrate + "::"))
                                                .map(ShortNames::function)
                                                .toList()));
                return id;
            });
        }
    }

    private static long count(Map<Long, Long> histogram) {
        return histogram.values().stream().mapToLong(Long::longValue).sum();
    }

    private static long sum(Map<Long, Long> histogram) {
        return histogram.entrySet().stream()
                .mapToLong(e -> e.getKey() * e.getValue())
                .sum();
    }
}
