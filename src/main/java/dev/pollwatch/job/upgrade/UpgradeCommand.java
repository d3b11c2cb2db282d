package dev.pollwatch.job.upgrade;

import dev.pollwatch.base.io.Locations;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.job.config.SettingsArguments;
import java.io.PrintWriter;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code upgrade}, with its arguments. The launcher and the job jar each bring an environment. */
@Command(
        name = "upgrade",
        mixinStandardHelpOptions = true,
        header = "Convert a savepoint or a checkpoint of release 0.1.0, for a cluster to start from.",
        description = "",
        footer = {
            "",
            "OLD_SAVEPOINT is only read. The launcher's backfill and watch need no such step.",
            "",
            "Example: pollwatch upgrade s3://state/savepoint-1a2b s3://state/upgraded"
        })
public class UpgradeCommand {
    @Parameters(index = "0", paramLabel = "OLD_SAVEPOINT", description = "The folder that holds _metadata.")
    private String old;

    @Parameters(index = "1", paramLabel = "NEW_SAVEPOINT", description = "A folder for the new one.")
    private String target;

    @Mixin
    private SettingsArguments settings = new SettingsArguments();

    public Configuration load() {
        return settings.load();
    }

    public void run(StreamExecutionEnvironment env, PrintWriter out) throws Exception {
        StateUpgrade.run(env, Savepoint.open(old), Locations.resolve(target));
        out.println("Start the job from " + Human.printable(Locations.show(Locations.resolve(target))));
    }
}
