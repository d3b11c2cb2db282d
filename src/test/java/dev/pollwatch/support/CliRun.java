package dev.pollwatch.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.cli.Main;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;

/** What a pollwatch command, run in this JVM, printed and returned. */
public record CliRun(int exitCode, String out, String err) {
    public static CliRun of(Object... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode =
                Main.run(
                        new PrintWriter(out),
                        new PrintWriter(err),
                        Arrays.stream(arguments).map(String::valueOf).toArray(String[]::new));
        return new CliRun(exitCode, out.toString(), err.toString());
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
