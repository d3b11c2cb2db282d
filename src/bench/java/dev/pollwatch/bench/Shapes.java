package dev.pollwatch.bench;

import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntFunction;

/** Writes one of the shapes that {@code bench/shapes} measures: NAME, a scale, and a folder. */
public final class Shapes {
    private static final long BUSY_PACE_NS = 6_000;

    private Shapes() {}

    public static void main(String[] arguments) throws IOException {
        int scale = Integer.parseInt(arguments[1]);
        Path folder = Path.of(arguments[2]);
        switch (arguments[0]) {
            case "plain" ->
                process(
                        folder,
                        2 * scale,
                        index -> Workloads.segment(index, 2, 800_000, BUSY_PACE_NS, true, Workloads::wakeAndPoll));
            case "tiny-segments" -> tinySegments(folder, 500 * scale);
            case "128-workers" ->
                process(
                        folder,
                        2 * scale,
                        index ->
                                Workloads.segment(index, 128, 12_500, 64 * BUSY_PACE_NS, true, Workloads::wakeAndPoll));
            case "one-task" ->
                process(
                        folder,
                        2 * scale,
                        index -> Workloads.segment(index, 1, 1_600_000, BUSY_PACE_NS / 2, true, Workloads::oneTask));
            case "short-tasks" ->
                process(
                        folder,
                        2 * scale,
                        index -> Workloads.segment(index, 2, 600_000, BUSY_PACE_NS, true, Workloads::shortTask));
            case "deep-stacks" ->
                process(
                        folder,
                        2 * scale,
                        index -> Workloads.segment(index, 2, 60_000, 20 * BUSY_PACE_NS, true, Workloads.sampled()));
            case "no-drain" ->
                process(
                        folder,
                        2 * scale,
                        index -> Workloads.segment(index, 2, 800_000, BUSY_PACE_NS, false, Workloads::wakeAndPoll));
            case "one-file" ->
                process(
                        folder,
                        1,
                        index -> Workloads.segment(
                                index, 2, 2_500_000 * scale, BUSY_PACE_NS, true, Workloads::wakeAndPoll));
            default -> throw new IllegalArgumentException("no shape is called " + arguments[0]);
        }
    }

    private static void process(Path folder, int segments, IntFunction<TraceWriter> segment) throws IOException {
        for (int index = 0; index < segments; index++) {
            segment.apply(index).writeTo(folder.resolve("work-1/trace." + index + ".bin"));
        }
    }

    /** Three one-minute segments per host, of 600 events each. */
    private static void tinySegments(Path folder, int hosts) throws IOException {
        for (int index = 0; index < 3; index++) {
            byte[] segment =
                    TraceWriter.gzip(Workloads.segment(index, 2, 100, 600_000_000, true, Workloads::wakeAndPoll)
                            .bytes());
            for (int host = 0; host < hosts; host++) {
                Path boot = folder.resolve("version=1/date=2026-06-01/service=shop/time=000"
                        + index
                        + "/instance=host-"
                        + host
                        + "/boot=work-1");
                Files.write(
                        Files.createDirectories(boot)
                                .resolve((TraceWriter.WALL_NS / 1_000_000_000 + 1 + 60 * index)
                                        + "-"
                                        + index
                                        + ".bin.gz"),
                        segment);
            }
        }
    }
}
