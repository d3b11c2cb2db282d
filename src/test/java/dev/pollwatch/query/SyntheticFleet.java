package dev.pollwatch.query;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static dev.pollwatch.query.SyntheticOutput.WINDOW_NS;
import static dev.pollwatch.query.SyntheticOutput.histogram;

import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Part;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;

/**
 * A fleet as {@code watch} would store it, with a file per table and minute. Each host has 8 workers, 5 spawn
 * locations, 20 stacks and 3 routes in each window. Halfway, one host in 97 gets a new release, which blocks and slows
 * a route.
 */
public final class SyntheticFleet {
    private static final int WINDOWS_PER_MINUTE = 6;
    private static final int WINDOWS_PER_HOUR = 360;
    private static final int WORKERS = 8;
    private static final int STACKS_PER_LOCATION = 4;
    private static final int HISTOGRAM_VARIANTS = 512;
    private static final List<String> MODULES = List.of("http", "orders", "search", "cache", "billing");
    private static final List<String> ROUTES = List.of("/products", "/search", "/checkout");
    private static final Map<String, String> RECORDER = Map.of(
            "service", "shop",
            "cpu.profile.enabled", "true",
            "cpu.profile.frequency_hz", "99",
            "cpu.profile.kernel_release", "6.1.0",
            "sched.profile.enabled", "true",
            "sched.wait_sample_rate", "1",
            "dial9.dial9-tokio-telemetry.version", "0.5.7",
            "runtime.main", "0,1,2,3,4,5,6,7");

    private final Random random = new Random(1);
    private final List<Map<Long, Long>> histograms = new ArrayList<>();
    private final List<Map<Long, Long>> latencies = new ArrayList<>();
    private final Map<List<Object>, String[]> stacks = new HashMap<>();
    private final SyntheticOutput out;
    private long nextSpan;

    /** How many windows a row stands for. */
    private int length = 1;

    private SyntheticFleet(SyntheticOutput out) {
        this.out = out;
        out.ownCrate = "shop";
        for (int i = 0; i < MODULES.size() * HISTOGRAM_VARIANTS; i++) {
            double medianNs = 15_000 * (1 + i / HISTOGRAM_VARIANTS) * Math.exp(random.nextGaussian() / 8);
            histograms.add(histogram(10_000 + random.nextInt(40_000), medianNs, 0.45));
            latencies.add(histogram(20 + random.nextInt(20), 300 * medianNs, 0.4));
        }
    }

    /**
     * Arguments: the folder, the numbers of hosts and of minutes (or of days before them, as {@code 7d}), and perhaps
     * the minutes per file.
     */
    public static void main(String[] arguments) throws IOException {
        Path folder = Path.of(arguments[0]);
        int hosts = Integer.parseInt(arguments[1]);
        if (arguments[2].endsWith("d")) {
            writeDaysBefore(folder, hosts, Integer.parseInt(StringUtils.chop(arguments[2])));
        } else {
            write(
                    folder,
                    hosts,
                    Integer.parseInt(arguments[2]),
                    arguments.length > 3 ? Integer.parseInt(arguments[3]) : 1);
        }
    }

    public static void write(Path folder, int hosts, int minutes) throws IOException {
        write(folder, hosts, minutes, 1);
    }

    private static void write(Path folder, int hosts, int minutes, int minutesPerFile) throws IOException {
        SyntheticFleet fleet = new SyntheticFleet(new SyntheticOutput(folder));
        for (int minute = 0; minute < minutes; minute++) {
            fleet.segments(minute * WINDOWS_PER_MINUTE, WINDOWS_PER_MINUTE, hosts, minute >= minutes / 2);
            if ((minute + 1) % minutesPerFile == 0) {
                fleet.out.close();
            }
        }
        fleet.out.close();
    }

    /**
     * The days before window 0, with one window and one segment an hour. Their hourly and daily sums are as many as
     * those of ten-second windows, which would take hundreds of gigabytes. One hour of each day has the fault.
     */
    public static void writeDaysBefore(Path folder, int hosts, int days) throws IOException {
        SyntheticFleet fleet = new SyntheticFleet(new SyntheticOutput(folder));
        fleet.length = WINDOWS_PER_HOUR;
        for (int hour = -24 * days; hour < 0; hour++) {
            fleet.out.storeStacksOn(Math.floorDiv(hour + 10, 24));
            fleet.segments(hour * WINDOWS_PER_HOUR, WINDOWS_PER_HOUR, hosts, hour % 24 == -12);
            fleet.out.close();
        }
    }

    private void segments(int first, int windows, int hosts, boolean faulty) {
        List<SyntheticOutput.Process> processes = new ArrayList<>();
        for (int host = 0; host < hosts; host++) {
            boolean isNew = faulty && host % 97 == 13 && length == 1;
            SyntheticOutput.Process process =
                    out.process("shop", "web-%04d".formatted(host), isNew ? "second" : "first");
            Map<String, String> metadata = new TreeMap<>(RECORDER);
            metadata.put("application.version", isNew ? "1.1.0" : "1.0.0");
            processes.add(process);
            out.add(process.segment(first, windows)
                    .set("detail", "notable")
                    .set("metadata", metadata)
                    .set("events", 2_000_000L)
                    .set("cpu_samples", 3_600L)
                    .set("long_poll_ns", 10 * MS));
        }
        // The watermark fires one window on every host before the next.
        for (int window = first; window < first + windows; window += length) {
            for (int host = 0; host < hosts; host++) {
                boolean blocking = faulty && host % 97 == 13;
                polls(processes.get(host), window, blocking);
                requests(processes.get(host), window, blocking);
            }
        }
    }

    private void add(Row window) {
        out.add(window.set("window_ns", length * WINDOW_NS));
    }

    private void polls(SyntheticOutput.Process process, int window, boolean blocking) {
        long busyNs = 0;
        for (int i = 0; i < MODULES.size(); i++) {
            String module = MODULES.get(i);
            String location = "src/" + module + ".rs:" + (20 + 7 * i) + ":9";
            Map<Long, Long> durations = variant(histograms, i);
            if (blocking && module.equals("billing")) {
                long blockedNs = (40 + random.nextInt(40)) * MS;
                durations = new TreeMap<>(durations);
                durations.put(blockedNs, 30L);
                block(process, window, location, blockedNs);
            }
            Row polls = process.polls(window, location, durations, variant(histograms, 0));
            busyNs += (Long) polls.get("busy_ns");
            add(polls);
            for (int n = 0; n < STACKS_PER_LOCATION; n++) {
                add(process.samples(window, location, 1 + random.nextInt(60), stack(module)));
            }
        }
        for (int worker = 0; worker < WORKERS; worker++) {
            add(process.worker(window, worker, length * busyNs / WORKERS).set("observed_ns", length * WINDOW_NS));
        }
        long measuredNs = length * WINDOW_NS;
        add(process.row(Table.PROCESS_WINDOWS, window)
                .set("measured_ns", measuredNs)
                .set("user_cpu_ns", length * busyNs)
                .set("system_cpu_ns", measuredNs / 20)
                .set("max_rss_bytes", 300_000_000L));
    }

    /** Each route has one step. Of its requests, the slowest of a window is stored. */
    private void requests(SyntheticOutput.Process process, int window, boolean blocking) {
        for (int i = 0; i < ROUTES.size(); i++) {
            String route = ROUTES.get(i);
            Map<Long, Long> times = new TreeMap<>(variant(latencies, i));
            if (blocking && route.equals("/checkout")) {
                times.merge((200 + 8 * random.nextInt(20)) * MS, 12L, Long::sum);
            }
            long requests = times.values().stream().mapToLong(Long::longValue).sum();
            long allNs = times.entrySet().stream()
                    .mapToLong(one -> one.getKey() * one.getValue())
                    .sum();
            long slowestNs = Collections.max(times.keySet());
            for (String name : List.of("request", "query")) {
                add(process.spans(
                                window,
                                route,
                                name,
                                name.equals("query") ? "request" : null,
                                requests,
                                Part.WAITING,
                                allNs / requests)
                        .set("max_elapsed_ns", slowestNs)
                        .set("elapsed_histogram", times)
                        .set("with_status", requests));
            }
            long startNs = SyntheticOutput.START_NS + window * WINDOW_NS + random.nextInt(9_000) * MS;
            out.add(process.row(Table.SPANS, window)
                    .set("span_id", ++nextSpan)
                    .set("request_id", nextSpan)
                    .set("name", "request")
                    .set("request_name", "request")
                    .set("route", route)
                    .set("role", "request")
                    .set("start_ns", startNs)
                    .set("end_ns", startNs + slowestNs)
                    .set("elapsed_ns", slowestNs)
                    .set("waiting_ns", slowestNs)
                    .set("start_proven", true)
                    .set("attributes", Map.of("tier", random.nextInt(4) == 0 ? "paid" : "free")));
        }
        add(process.row(Table.OPEN_REQUESTS, window)
                .set("route", "/checkout")
                .set("step", "query")
                .set("requests", blocking ? 3L : 1L)
                .set("oldest_start_ns", SyntheticOutput.START_NS + (window + length) * WINDOW_NS - 5 * MS));
    }

    private void block(SyntheticOutput.Process process, int window, String location, long blockedNs) {
        String function = "shop::billing::load_rates";
        out.add(process.longPoll(window, location, blockedNs)
                .set("cause", "off_cpu")
                .set("occurrences", 30L)
                .set("function", function)
                .set("worker_lost_ns", 30 * blockedNs)
                .set("others_waited_ns", 70 * blockedNs));
        add(process.samples(window, location, 30, "read", function).set("source", "sched"));
    }

    private Map<Long, Long> variant(List<Map<Long, Long>> all, int kind) {
        return all.get(kind * HISTOGRAM_VARIANTS + random.nextInt(HISTOGRAM_VARIANTS));
    }

    /** One of 4,096 stacks of a module, the first ones far more often than the last. */
    private String[] stack(String module) {
        return stacks.computeIfAbsent(List.of(module, (int) (4096 * Math.pow(random.nextDouble(), 4))), key -> {
            int path = (Integer) key.get(1);
            List<String> frames = new ArrayList<>();
            for (int depth = 6; depth > 0; depth--, path /= 4) {
                frames.add("shop::" + module + "::step_" + depth + "_" + path % 4);
            }
            frames.add("shop::" + module + "::serve::{{closure}}");
            for (int depth = 0; depth < 20; depth++) {
                frames.add("tokio::runtime::scheduler::multi_thread::worker::Context::run_" + depth);
            }
            return frames.toArray(String[]::new);
        });
    }
}
