package dev.pollwatch.cli;

import dev.pollwatch.base.io.Locations;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.UsageException;
import dev.pollwatch.ingest.load.Gunzip;
import dev.pollwatch.ingest.load.SegmentStore;
import dev.pollwatch.ingest.segment.SegmentFile;
import dev.pollwatch.ingest.segment.SegmentStatus;
import dev.pollwatch.job.config.OptionCheck;
import dev.pollwatch.job.config.PollwatchOptions;
import dev.pollwatch.job.config.SettingsArguments;
import dev.pollwatch.trace.Damage;
import dev.pollwatch.trace.FallbackTelemetry;
import dev.pollwatch.trace.JsonDump;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code pollwatch dump}. */
@Command(
        name = "dump",
        header = "Print every event of a segment as a JSON line.",
        description =
                "Events come in file order, the application's own too, with pooled strings and stacks resolved. Times are monotonic.",
        footer = {"", "Example: pollwatch dump trace.0.bin.gz | grep PollStartEvent"})
final class DumpCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Parameters(paramLabel = "SEGMENT", description = "A segment, plain or gzip: a file or a URI.")
    private String segment;

    @Mixin
    private SettingsArguments settings;

    @Override
    public Integer call() throws IOException {
        Path path = Locations.resolve(segment);
        Configuration options = Locations.isLocal(path) ? settings.load() : Installation.initialize(settings.load());
        OptionCheck.check(options);
        long limitBytes = options.get(PollwatchOptions.MAX_SEGMENT_SIZE).getBytes();
        Gunzip.Plain plain;
        try (SegmentStore store = new SegmentStore(limitBytes)) {
            FileStatus status = path.getFileSystem().getFileStatus(path);
            if (status.isDir()) {
                throw new UsageException(segment + ": is a folder; dump takes one segment");
            }
            plain = store.read(
                    new SegmentFile(Locations.show(path), segment, status.getLen(), status.getModificationTime()),
                    FallbackTelemetry.off());
        } catch (IOException e) {
            throw Locations.unusable(path, e);
        }
        Damage damage = plain.explain(JsonDump.print(
                plain.data(), plain.length(), limitBytes, spec.commandLine().getOut()));
        if (damage == null) {
            return ExitCode.DONE;
        }
        spec.commandLine()
                .getErr()
                .println(Human.printable(
                        "pollwatch: " + segment + " is " + SegmentStatus.of(damage) + ": " + damage.problem()));
        return ExitCode.ATTENTION;
    }
}
