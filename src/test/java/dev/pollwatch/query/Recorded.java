package dev.pollwatch.query;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.commons.io.FileUtils;

/** The tables of the recordings in {@code testdata}, each backfilled once for all tests. */
public final class Recorded {
    private static final Map<List<String>, Path> OUTPUTS = new HashMap<>();

    private Recorded() {}

    public static Path fleet() {
        return backfill("testdata/fleet", "all");
    }

    public static Path notableFleet() {
        return backfill("testdata/fleet", "notable");
    }

    /** Read as {@code watch} would, since {@code compare} must need no more than that keeps. */
    public static Path releases() {
        return backfill("testdata/releases", "notable");
    }

    private static synchronized Path backfill(String input, String detail) {
        return OUTPUTS.computeIfAbsent(
                List.of(input, detail),
                key -> {
                    Path out = Path.of("target", "recorded-" + UUID.randomUUID()).toAbsolutePath();
                    Runtime.getRuntime()
                            .addShutdownHook(
                                    new Thread(() -> FileUtils.deleteQuietly(out.toFile())));
                    Run.ok("backfill", input, "--out", out, "--detail", detail);
                    return out;
                });
    }
}
