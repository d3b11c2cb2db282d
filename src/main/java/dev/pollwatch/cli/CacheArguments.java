package dev.pollwatch.cli;

import dev.pollwatch.base.text.UsageException;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.store.output.OutputFolder;
import java.nio.file.Path;
import org.apache.commons.io.function.IOFunction;
import org.apache.flink.configuration.MemorySize;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a command keeps its copies of a remote output. */
final class CacheArguments {
    @Option(
            names = "--cache",
            paramLabel = "FOLDER",
            description = "Where copies of a remote OUT's files are kept. Default: ~/.cache/pollwatch.")
    private @Nullable Path cache;

    @Option(
            names = "--cache-size",
            paramLabel = "SIZE",
            description = "How much of them to keep afterwards. Default: 10gb.")
    private @Nullable String cacheSize;

    /** Opens databases over an output. A bad flag is refused now, and not at the first query. */
    IOFunction<Scope, Database> opener(OutputFolder out) {
        Path folder = cache != null ? cache : defaultCache();
        long bytes = cacheBytes();
        return scope -> Database.open(out, scope, folder, bytes);
    }

    private long cacheBytes() {
        try {
            return cacheSize == null ? Database.DEFAULT_CACHE_BYTES : MemorySize.parseBytes(cacheSize);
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
