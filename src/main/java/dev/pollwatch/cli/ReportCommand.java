package dev.pollwatch.cli;

import dev.pollwatch.query.Database;
import dev.pollwatch.query.report.HtmlReport;
import dev.pollwatch.query.report.Report;
import dev.pollwatch.query.report.TextReport;
import dev.pollwatch.query.report.ViewerLinks;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "report",
        description = "Says whether Tokio is the problem, and ranks the problems by harm.",
        footer = {"", "Example:", "  pollwatch report out --from -1h --html report.html"})
final class ReportCommand implements Callable<Integer> {
    @Spec private CommandSpec spec;
    @Mixin private QueryArguments arguments;

    @Option(
            names = "--html",
            paramLabel = "FILE",
            description = "Also write one self-contained page, with charts and flame graphs.")
    private @Nullable Path html;

    @Option(
            names = "--viewer-url",
            paramLabel = "URL",
            description =
                    "Where 'dial9 serve' shows the same segments. Each example then links to its moment.")
    private @Nullable String viewerUrl;

    @Override
    public Integer call() throws IOException {
        ViewerLinks viewer = viewerUrl == null ? null : new ViewerLinks(viewerUrl);
        Report report;
        try (Database database = arguments.open()) {
            report = Report.read(database, viewer);
        }
        TextReport.print(report, spec.commandLine().getOut());
        spec.commandLine().getOut().flush();
        if (html != null) {
            ResultFile.write(html, HtmlReport.render(report).getBytes(StandardCharsets.UTF_8));
            spec.commandLine()
                    .getErr()
                    .println(
                            "Open " + html.toAbsolutePath().normalize().toUri() + " in a browser.");
        }
        return ExitCode.DONE;
    }
}
