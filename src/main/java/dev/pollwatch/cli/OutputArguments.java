package dev.pollwatch.cli;

import dev.pollwatch.job.config.SettingsArguments;
import dev.pollwatch.store.output.OutputFolder;
import org.apache.flink.configuration.Configuration;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code OUT}, and the settings that reach it. */
final class OutputArguments {
    @Parameters(index = "0", paramLabel = "OUT", description = "The folder or URI that backfill or watch wrote.")
    private String location;

    @Mixin
    private SettingsArguments settings;

    OutputFolder folder() {
        OutputFolder folder = new OutputFolder(location);
        Configuration userSettings = settings.load();
        if (!folder.isLocal()) {
            Installation.initialize(userSettings);
        }
        return folder;
    }
}
