package dev.pollwatch.cli;

import dev.pollwatch.query.Database;
import dev.pollwatch.query.ResultFormat;
import dev.pollwatch.query.UserQuery;
import dev.pollwatch.store.output.LeftOut;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "sql",
        description = "Run a DuckDB query over the tables.",
        footer = {
            "",
            "Every table is a view; SHOW TABLES and DESCRIBE list them. Window views are summed per"
                    + " key, and raw_NAME has the rows as stored. Macros: utc(ns), ns(time), ms(ns),"
                    + " human(ns), histogram_sum(h), histogram_quantile(h, q),"
                    + " histogram_count_from(h, ns).",
            "",
            "Exit codes: 0 done, 1 failed, 2 bad usage, 3 done without some damaged files.",
            "",
            "Example:",
            "  pollwatch sql out \"SELECT host, human(max(max_duration_ns)) AS longest",
            "                     FROM spawn_windows GROUP BY host\""
        })
final class SqlCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private QueryArguments arguments;

    @Parameters(index = "1", paramLabel = "QUERY", description = "The SQL, or - to read it from stdin.")
    private String query;

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "One of ${COMPLETION-CANDIDATES}. Default: ${DEFAULT-VALUE}.")
    private ResultFormat format = ResultFormat.TABLE;

    @Override
    public Integer call() throws IOException {
        String sql = query.equals("-") ? new String(System.in.readAllBytes(), StandardCharsets.UTF_8) : query;
        PrintWriter out = spec.commandLine().getOut();
        List<String> notes = new ArrayList<>();
        try (Database database = arguments.open()) {
            try {
                notes.addAll(new UserQuery(database, sql).print(format, out));
            } finally {
                out.flush();
                notes.addAll(LeftOut.lines(database.leftOut()));
                notes.forEach(spec.commandLine().getErr()::println);
            }
            return database.leftOut().isEmpty() ? ExitCode.DONE : ExitCode.ATTENTION;
        }
    }
}
