package dev.pollwatch.query;

import dev.pollwatch.support.CliRun;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.ArrayUtils;

/** The tables of the recordings in {@code testdata}, each backfilled once for all tests. */
public final class Recorded {
    private static final Map<List<String>, Backfill> OUTPUTS = new HashMap<>();

    /** An output, and the summary that ended its backfill. */
    public record Backfill(Path out, String summary) {}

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

    private static Path backfill(String input, String detail) {
        return of(input, "--detail", detail).out();
    }

    /** Backfills an input with some flags, unless a test has already. */
    public static synchronized Backfill of(Object input, String... flags) {
        return OUTPUTS.computeIfAbsent(List.of(ArrayUtils.addFirst(flags, input.toString())), arguments -> {
            Path out = Path.of("target", "recorded-" + UUID.randomUUID()).toAbsolutePath();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> FileUtils.deleteQuietly(out.toFile())));
            CliRun run = CliRun.ok(Stream.concat(Stream.of("backfill", "--out", out), arguments.stream())
                    .toArray());
            return new Backfill(out, run.out());
        });
    }
}
