package dev.pollwatch.cli;

import dev.pollwatch.base.text.Json;
import dev.pollwatch.base.text.Terminal;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.page.HtmlReport;
import dev.pollwatch.query.report.Report;
import dev.pollwatch.query.report.TextReport;
import dev.pollwatch.query.report.ViewerLinks;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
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
        description = "Say whose fault it is, and rank the incidents by harm.",
        footer = {"", "Example:", "  pollwatch report out --from -1h --html report.html"})
final class ReportCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private QueryArguments arguments;

    @Mixin
    private RouteArguments only;

    @Mixin
    private ViewerArguments viewer;

    @Option(names = "--json", description = "Print JSON, and not text.")
    private boolean json;

    @Option(
            names = "--explain",
            description = "Show the rule and the figures behind each result, and what came near a limit.")
    private boolean explain;

    @Option(
            names = "--html",
            paramLabel = "FILE",
            description = "Also write one self-contained page, with charts and flame graphs.")
    private @Nullable Path html;

    /** What to print, and the page if one is wanted. */
    private record Answer(String text, @Nullable String page) {}

    @Override
    public Integer call() throws IOException {
        ViewerLinks links = viewer.links();
        PrintWriter out = spec.commandLine().getOut();
        PrintWriter err = spec.commandLine().getErr();
        try (Database database = arguments.open(only.routes)) {
            Answer answer = database.answer(tables -> read(tables, links));
            out.print(answer.text);
            out.flush();
            QueryArguments.warnOfUnmatched(database, err);
            if (answer.page != null && html != null) {
                ResultFile.write(html, answer.page.getBytes(StandardCharsets.UTF_8));
                err.println("Open " + html.toAbsolutePath().normalize().toUri() + " in a browser.");
            }
        }
        return ExitCode.DONE;
    }

    private Answer read(Database database, @Nullable ViewerLinks links) throws IOException {
        StringWriter text = new StringWriter();
        if (json) {
            text.write(Json.indented(Report.summary(database, explain)) + "\n");
        } else {
            Report report = Report.read(database, explain);
            TextReport.print(
                    report,
                    database.leftOut(),
                    explain,
                    incident -> links == null
                            ? null
                            : links.link(database, incident.findings().get(0)),
                    new Terminal(new PrintWriter(text)));
        }
        return new Answer(text.toString(), html == null ? null : HtmlReport.render(database, links));
    }
}
