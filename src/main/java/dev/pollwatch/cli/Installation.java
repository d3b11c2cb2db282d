package dev.pollwatch.cli;

import dev.pollwatch.job.config.SettingsArguments;
import java.io.File;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.PluginUtils;

/**
 * The settings and plugins that come with the launcher, for commands that run without a cluster.
 */
final class Installation {
    private Installation() {}

    /** The command as the user typed it. */
    static String commandName() {
        return System.getProperty("pollwatch.command", "pollwatch");
    }

    /** Lays the user's settings over {@code conf/config.yaml}, and readies Flink's file systems. */
    static Configuration initialize(Configuration userSettings) {
        String confFolder = System.getProperty("pollwatch.conf");
        File defaults = new File(confFolder == null ? "conf" : confFolder, "config.yaml");
        Configuration settings =
                defaults.isFile() ? SettingsArguments.read(defaults) : new Configuration();
        settings.addAll(userSettings);
        // Or the S3 plugin prints a stack trace about its own SDK at every start.
        System.setProperty("aws.java.v1.disableDeprecationAnnouncement", "true");
        FileSystem.initialize(settings, PluginUtils.createPluginManagerFromRootFolder(settings));
        return settings;
    }
}
