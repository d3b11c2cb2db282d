package dev.pollwatch.support;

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

/** What a pollwatch command, run in this JVM, printed and returned. */
public record CliRun(int exitCode, String out, String err) {
    public static CliRun of(Object... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode = Main.run(
                new PrintWriter(out),
                new PrintWriter(err),
                Arrays.stream(arguments).map(String::valueOf).toArray(String[]::new));
        return new CliRun(exitCode, out.toString(), err.toString());
    }

    /** A run that must succeed. */
    public static CliRun ok(Object... arguments) {
        return of(arguments).assertExit(0);
    }

    /** The one line of a run that must exit as bad usage, whatever results came before it. */
    public static String refused(Object... arguments) {
        CliRun run = of(arguments).assertExit(2);
        assertThat(run.err).hasLineCount(1);
        return run.err;
    }

    /** The rows of a query, as CSV without the header. */
    public static List<String> rows(Object out, String query, String... flags) {
        Object[] arguments = Stream.concat(Stream.of("sql", out, query, "--format", "csv"), Stream.of(flags))
                .toArray();
        return ok(arguments).out.lines().skip(1).toList();
    }

    public JsonNode json() throws IOException {
        return new ObjectMapper().readTree(out);
    }

    public CliRun assertExit(int expected) {
        assertThat(exitCode).as("the exit code, after:%n%s%s", out, err).isEqualTo(expected);
        return this;
    }

    /** Bad usage: exit code 2, no results, and one line that says these things. */
    public void assertRefused(String... phrases) {
        assertExit(2);
        assertThat(out).isEmpty();
        assertThat(err.lines())
                .singleElement()
                .asString()
                .startsWith("pollwatch: ")
                .contains(phrases)
                .doesNotContain("Exception");
    }
}
