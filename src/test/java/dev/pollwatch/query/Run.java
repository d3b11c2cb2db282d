package dev.pollwatch.query;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pollwatch.cli.Main;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** One run of the command line, with what it printed. */
public record Run(int exitCode, String out, String err) {

    public static Run of(Object... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        String[] texts = Arrays.stream(arguments).map(Object::toString).toArray(String[]::new);
        int exitCode = Main.run(new PrintWriter(out), new PrintWriter(err), texts);
        return new Run(exitCode, out.toString(), err.toString());
    }

    /** A run that must succeed. */
    public static Run ok(Object... arguments) {
        Run run = of(arguments);
        assertThat(run.exitCode).as(run.err).isZero();
        return run;
    }

    /** The one line of a run that must be refused as bad usage. */
    public static String refused(Object... arguments) {
        Run run = of(arguments);
        assertThat(run.exitCode).as(run.err).isEqualTo(2);
        assertThat(run.err).hasLineCount(1);
        return run.err;
    }

    /** The rows of a query, as CSV without the header. */
    public static List<String> rows(Object out, String query, String... flags) {
        Object[] arguments =
                Stream.concat(Stream.of("sql", out, query, "--format", "csv"), Stream.of(flags))
                        .toArray();
        return ok(arguments).out.lines().skip(1).toList();
    }

    public JsonNode json() throws IOException {
        return new ObjectMapper().readTree(out);
    }
}
