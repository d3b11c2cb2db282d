package dev.pollwatch.analyze;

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
import org.apache.commons.lang3.ArrayUtils;

/** What one run of the command line printed. */
record Printed(int exitCode, String out, String err) {
    static Printed by(Object... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode =
                Main.run(
                        new PrintWriter(out),
                        new PrintWriter(err),
                        Arrays.stream(arguments).map(Object::toString).toArray(String[]::new));
        return new Printed(exitCode, out.toString(), err.toString());
    }

    /** The text of an analysis that must succeed. */
    static String text(Object input, String... flags) {
        Printed printed =
                by(Stream.concat(Stream.of("analyze", input), Stream.of(flags)).toArray());
        assertThat(printed.exitCode).as(printed.err).isZero();
        return printed.out;
    }

    /** The JSON of one process. */
    static JsonNode json(Object input, String... flags) throws IOException {
        String line = text(input, ArrayUtils.add(flags, "--json"));
        assertThat(line).hasLineCount(1);
        return new ObjectMapper().readTree(line);
    }

    /** The numbers under some key in each item of an array. */
    static List<Long> column(JsonNode items, String key) {
        return items.valueStream().map(item -> item.required(key).longValue()).toList();
    }
}
