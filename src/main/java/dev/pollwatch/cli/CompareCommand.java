package dev.pollwatch.cli;

import dev.pollwatch.base.text.Json;
import dev.pollwatch.base.text.Terminal;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.compare.Comparison;
import dev.pollwatch.query.compare.ComparisonText;
import dev.pollwatch.query.compare.Outcome;
import dev.pollwatch.query.compare.Selector;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "compare",
        description = "Compare two releases, periods or groups of hosts.",
        footer = {
            "",
            "A KEY is host, service, boot_id, from, to, or any key of the segments' metadata."
                    + " Different keys must all match; a repeated key matches any of its values.",
            "",
            "It exits with 3 if damaged files were left out, with or without --fail-on-regression.",
            "",
            "Example:",
            "  pollwatch compare out --before application.version=1.0.0 \\",
            "      --after application.version=1.1.0 --fail-on-regression"
        })
final class CompareCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private QueryArguments arguments;

    @Mixin
    private RouteArguments only;

    @Option(
            names = "--before",
            paramLabel = "KEY=VALUE",
            required = true,
            description = "Selects the baseline. Can be repeated.")
    private List<String> before;

    @Option(
            names = "--after",
            paramLabel = "KEY=VALUE",
            required = true,
            description = "Selects what is judged. Can be repeated.")
    private List<String> after;

    @Option(names = "--json", description = "Print JSON, with every measure and its interval.")
    private boolean json;

    @Option(names = "--fail-on-regression", description = "Exit with 3 if the verdict is 'regressed'.")
    private boolean failOnRegression;

    @Override
    public Integer call() throws IOException {
        Instant now = Instant.now();
        Selector earlier = new Selector("--before", before, now);
        Selector later = new Selector("--after", after, now);
        Comparison comparison;
        try (Database database = arguments.open(only.routes)) {
            comparison = database.answer(tables -> Comparison.of(tables, earlier, later));
            QueryArguments.warnOfUnmatched(database, spec.commandLine().getErr());
        }
        if (json) {
            spec.commandLine().getOut().println(Json.indented(comparison));
        } else {
            ComparisonText.print(comparison, new Terminal(spec.commandLine().getOut()));
        }
        return !comparison.leftOut().isEmpty() || (failOnRegression && comparison.verdict() == Outcome.REGRESSED)
                ? ExitCode.ATTENTION
                : ExitCode.DONE;
    }
}
