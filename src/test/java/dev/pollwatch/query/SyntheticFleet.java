package dev.pollwatch.query;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static dev.pollwatch.query.SyntheticOutput.histogram;

import dev.pollwatch.store.table.Row;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * A fleet as {@code watch} would store it, with a file per table and minute. Each host has 8 workers, 5 spawn locations
 * and 20 stacks in each window. One host in 97 starts to block halfway.
 */
public final class SyntheticFleet {
    private static final int WINDOWS_PER_MINUTE = 6;
    private static final int WORKERS = 8;
    private static final int STACKS_PER_LOCATION = 4;
    private static final int HISTOGRAM_VARIANTS = 512;
    private static final List<String> MODULES = List.of("http", "orders", "search", "cache", "billing");

    private final Random random = new Random(1);
    private final List<Map<Long, Long>> histograms = new ArrayList<>();
    private final SyntheticOutput out;

    private SyntheticFleet(SyntheticOutput out) {
        this.out = out;
        for (int i = 0; i < MODULES.size() * HISTOGRAM_VARIANTS; i++) {
            double medianNs = 15_000 * (1 + i / HISTOGRAM_VARIANTS) * Math.exp(random.nextGaussian() / 8);
            histograms.add(histogram(10_000 + random.nextInt(40_000), medianNs, 0.45));
        }
    }

    /** Arguments: the folder, the numbers of hosts and of minutes, and perhaps the minutes per file. */
    public static void main(String[] arguments) throws IOException {
        write(
                Path.of(arguments[0]),
                Integer.parseInt(arguments[1]),
                Integer.parseInt(arguments[2]),
                arguments.length > 3 ? Integer.parseInt(arguments[3]) : 1);
    }

    public static void write(Path folder, int hosts, int minutes) throws IOException {
        write(folder, hosts, minutes, 1);
    }

    private static void write(Path folder, int hosts, int minutes, int minutesPerFile) throws IOException {
        SyntheticFleet fleet = new SyntheticFleet(new SyntheticOutput(folder));
        for (int minute = 0; minute < minutes; minute++) {
            fleet.minute(minute, hosts, minute >= minutes / 2);
            if ((minute + 1) % minutesPerFile == 0) {
                fleet.out.close();
            }
        }
        fleet.out.close();
    }

    private void minute(int minute, int hosts, boolean faulty) {
        List<SyntheticOutput.Process> processes = IntStream.range(0, hosts)
                .mapToObj(host -> out.process("web-%04d".formatted(host)))
                .toList();
        int first = minute * WINDOWS_PER_MINUTE;
        processes.forEach(
                process -> out.add(process.segment(first, WINDOWS_PER_MINUTE).set("detail", "notable")));
        // The watermark fires one window on every host before the next.
        for (int window = first; window < first + WINDOWS_PER_MINUTE; window++) {
            for (int host = 0; host < hosts; host++) {
                window(processes.get(host), window, faulty && host % 97 == 13);
            }
        }
    }

    private void window(SyntheticOutput.Process process, int window, boolean blocking) {
        long busyNs = 0;
        for (int i = 0; i < MODULES.size(); i++) {
            String module = MODULES.get(i);
            String location = "src/" + module + ".rs:" + (20 + 7 * i) + ":9";
            Map<Long, Long> durations = variant(i);
            if (blocking && module.equals("billing")) {
                long blockedNs = (40 + random.nextInt(40)) * MS;
                durations = new TreeMap<>(durations);
                durations.put(blockedNs, 30L);
                block(process, window, location, blockedNs);
            }
            Row polls = process.polls(window, location, durations, variant(0));
            busyNs += (Long) polls.get("busy_ns");
            out.add(polls);
            for (int n = 0; n < STACKS_PER_LOCATION; n++) {
                out.add(process.samples(window, location, 1 + random.nextInt(60), stack(module)));
            }
        }
        for (int worker = 0; worker < WORKERS; worker++) {
            out.add(process.worker(window, worker, busyNs / WORKERS));
        }
    }

    private void block(SyntheticOutput.Process process, int window, String location, long blockedNs) {
        String function = "shop::billing::load_rates";
        out.add(process.longPoll(window, location, blockedNs)
                .set("cause", "off_cpu")
                .set("occurrences", 30L)
                .set("function", function)
                .set("worker_lost_ns", 30 * blockedNs)
                .set("others_waited_ns", 70 * blockedNs));
        out.add(process.samples(window, location, 30, "read", function).set("source", "sched"));
    }

    private Map<Long, Long> variant(int location) {
        return histograms.get(location * HISTOGRAM_VARIANTS + random.nextInt(HISTOGRAM_VARIANTS));
    }

    /** One of 4,096 stacks of a module, the first ones far more often than the last. */
    private String[] stack(String module) {
        int path = (int) (4096 * Math.pow(random.nextDouble(), 4));
        List<String> frames = new ArrayList<>();
        for (int depth = 6; depth > 0; depth--, path /= 4) {
            frames.add("shop::" + module + "::step_" + depth + "_" + path % 4);
        }
        frames.add("shop::" + module + "::serve::{{closure}}");
        for (int depth = 0; depth < 20; depth++) {
            frames.add("tokio::runtime::scheduler::multi_thread::worker::Context::run_" + depth);
        }
        return frames.toArray(String[]::new);
    }
}
