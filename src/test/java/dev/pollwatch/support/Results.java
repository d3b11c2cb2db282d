package dev.pollwatch.support;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.ingest.discovery.Discovery;
import dev.pollwatch.ingest.discovery.DiscoverySettings;
import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.ingest.segment.SegmentSplit;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Plans and sums up a {@link LocalRun}. */
public final class Results {
    private Results() {}

    public static List<SegmentSplit> plan(Scope scope, Path... inputs) {
        return Discovery.planAll(
                DiscoverySettings.once(Arrays.stream(inputs).map(Path::toString).toList(), scope, 1 << 30));
    }

    public static LocalRun read(Scope scope, Path... inputs) throws IOException {
        return new LocalRun(Settings.DEFAULT, LocalRun.DEFAULT_LIMITS).run(plan(scope, inputs));
    }

    /** Writes traces as the segments of one boot. A null leaves its index out. */
    public static Path boot(Path folder, TraceWriter... segments) throws IOException {
        Path boot = folder.resolve("abcd-1");
        for (int index = 0; index < segments.length; index++) {
            if (segments[index] != null) {
                segments[index].writeTo(boot.resolve("trace." + index + ".bin"));
            }
        }
        return boot;
    }

    public static long count(LocalRun run, Anomaly anomaly) {
        return run.segments.stream()
                .mapToLong(report -> report.anomalies().counts().getOrDefault(anomaly, 0L))
                .sum();
    }

    /** Each segment as its index and status, such as {@code 2 missing}, in order. */
    public static List<String> statuses(LocalRun run) {
        return run.segments.stream()
                .map(report -> report.segment().index() + " " + report.status())
                .sorted()
                .toList();
    }
}
