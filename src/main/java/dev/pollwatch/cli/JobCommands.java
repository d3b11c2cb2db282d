package dev.pollwatch.cli;

import dev.pollwatch.job.config.JobCommand;
import dev.pollwatch.job.upgrade.UpgradeCommand;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code backfill}, {@code watch} and {@code upgrade}, run on an embedded Flink. */
final class JobCommands {
    private JobCommands() {}

    @Command(name = "backfill")
    static final class Backfill extends JobCommand.Backfill implements Callable<Integer> {
        @Spec
        private CommandSpec spec;

        @Override
        public Integer call() throws Exception {
            return new EmbeddedJob(this, spec.commandLine()).run();
        }
    }

    @Command(name = "watch")
    static final class Watch extends JobCommand.Watch implements Callable<Integer> {
        @Spec
        private CommandSpec spec;

        @Override
        public Integer call() throws Exception {
            return new EmbeddedJob(this, spec.commandLine()).run();
        }
    }

    @Command(name = "upgrade")
    static final class Upgrade extends UpgradeCommand implements Callable<Integer> {
        @Spec
        private CommandSpec spec;

        @Override
        public Integer call() throws Exception {
            run(
                    EmbeddedDefaults.upgradeEnvironment(Installation.initialize(load())),
                    spec.commandLine().getOut());
            return ExitCode.DONE;
        }
    }
}
