package dev.pollwatch.app.analyze;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pollwatch.support.CliRun;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;

/** What {@code analyze} prints. */
final class Printed {
    private Printed() {}

    /** The text of an analysis that must succeed. */
    static String text(Object input, String... flags) {
        return CliRun.ok(Stream.concat(Stream.of("analyze", input), Stream.of(flags))
                        .toArray())
                .out();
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
