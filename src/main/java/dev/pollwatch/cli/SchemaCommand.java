package dev.pollwatch.cli;

import dev.pollwatch.query.Engine;
import dev.pollwatch.query.TableDefinitions;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "schema",
        description = "Print table definitions and summing views for another SQL engine.",
        footer = {
            "",
            "The partition projection lists the services that OUT holds now: define the tables"
                    + " again when one is added."
        })
final class SchemaCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private OutputArguments output;

    @Option(
            names = "--engine",
            paramLabel = "ENGINE",
            description = "One of ${COMPLETION-CANDIDATES}. Default: ${DEFAULT-VALUE}.")
    private Engine engine = Engine.ATHENA;

    @Override
    public Integer call() {
        spec.commandLine().getOut().print(TableDefinitions.of(output.folder(), engine));
        return ExitCode.DONE;
    }
}
