package dev.pollwatch.cli;

import dev.pollwatch.job.config.ScopeArguments;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.ScopeCheck;
import dev.pollwatch.text.Human;
import dev.pollwatch.text.UsageException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.configuration.MemorySize;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code sql}, {@code report}, {@code profile} and {@code compare} all take. */
final class QueryArguments {
    @Mixin private OutputArguments output;
    @Mixin private ScopeArguments scope;

    @Option(
            names = "--cache",
            paramLabel = "FOLDER",
            description =
                    "Where copies of a remote OUT's files are kept. Default: ~/.cache/pollwatch.")
    private @Nullable Path cache;

    @Option(
            names = "--cache-size",
            paramLabel = "SIZE",
            description = "How much of them to keep afterwards. Default: 10gb.")
    private @Nullable String cacheSize;

    Database open() throws IOException {
        return open(List.of());
    }

    Database open(List<String> routes) throws IOException {
        return Database.open(
                output.folder(),
                scope.scope().withRoutes(routes),
                cache != null ? cache : defaultCache(),
                cacheBytes());
    }

    /** Says which names of the scope have no data. */
    static void warnOfUnmatched(Database database, PrintWriter err) {
        ScopeCheck.warnings(database)
                .forEach(warning -> err.println("pollwatch: " + Human.printable(warning)));
    }

    private long cacheBytes() {
        try {
            return cacheSize == null
                    ? Database.DEFAULT_CACHE_BYTES
                    : MemorySize.parseBytes(cacheSize);
        } catch (IllegalArgumentException e) {
            throw new UsageException("--cache-size " + cacheSize + ": not a size such as 500mb");
        }
    }

    private static Path defaultCache() {
        String cacheHome = System.getenv("XDG_CACHE_HOME");
        return cacheHome == null || cacheHome.isEmpty()
                ? Path.of(System.getProperty("user.home"), ".cache", "pollwatch")
                : Path.of(cacheHome, "pollwatch");
    }
}
