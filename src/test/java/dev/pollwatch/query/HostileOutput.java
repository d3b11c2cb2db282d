package dev.pollwatch.query;

import static dev.pollwatch.query.SyntheticOutput.MS;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Part;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** An output in which every name, and the path itself, tries to be something other than text. */
public final class HostileOutput {
    /** The space before the equals sign keeps the handler from being masked as a parameter. */
    public static final String NAME =
            "=cmd|'\"</script><img src onerror =alert(1)>{{script}};\n\u001b[31m\u009b\u202e$1\\";

    public static final String PRINTED = Human.printable(NAME);
    public static final String SERVICE = "it's a/b=c%2F+é";

    private HostileOutput() {}

    public static Path write(Path parent) throws IOException {
        Path root = parent.resolve("host=wrong").resolve("it's \"my\" [out]*? 100%");
        try (SyntheticOutput out = new SyntheticOutput(root)) {
            for (String host : List.of(NAME, "b", "c")) {
                SyntheticOutput.Process process = out.process(SERVICE, host, NAME);
                long pollNs = host.equals(NAME) ? 20 * MS : MS;
                out.add(process.segment(0, 3)
                        .set("status", "truncated")
                        .set("problem", NAME)
                        .set("metadata", Map.of(NAME, host, "version", NAME + host))
                        .set("attributes_listed", List.of(NAME))
                        .set("attributes_left_out", List.of(NAME))
                        .set("anomalies", Map.of(NAME, 1L)));
                for (int window = 0; window < 3; window++) {
                    out.add(process.polls(window, NAME, Map.of(pollNs, 200L), Map.of(MS, 200L)));
                    out.add(process.worker(window, 0, 200 * pollNs));
                    out.add(process.samples(window, NAME, pollNs / MS * 20, "app::" + NAME, "main"));
                }
            }
            SyntheticOutput.Process process = out.process(SERVICE, NAME, NAME);
            out.add(process.longPoll(0, NAME, 20 * MS)
                    .set("function", NAME)
                    .set("runtime", NAME)
                    .set("stack_id", process.stack(NAME))
                    .set("segment_key", NAME)
                    .set("clock_offset_ns", 0L));
        }
        return root;
    }

    /** The same, with a request whose route, step, attribute and awaited future have the name. */
    public static Path withRequests(Path parent) throws IOException {
        Path root = write(parent);
        try (SyntheticOutput out = new SyntheticOutput(root)) {
            SyntheticOutput.Process process = out.process(SERVICE, NAME, NAME);
            out.add(process.requests(0, NAME, 1, Part.WAITING, MS));
            out.add(process.spans(0, NAME, NAME, "request", 1, Part.WAITING, MS));
            for (long id = 1; id <= 2; id++) {
                out.add(process.row(Table.SPANS, 0)
                        .set("span_id", id)
                        .set("parent_id", id == 1 ? null : 1L)
                        .set("request_id", 1L)
                        .set("name", NAME)
                        .set("route", NAME)
                        .set("start_ns", SyntheticOutput.START_NS)
                        .set("end_ns", SyntheticOutput.START_NS + MS)
                        .set("elapsed_ns", MS)
                        .set("start_proven", true)
                        .set("attributes", Map.of(NAME, NAME)));
            }
            Row dumps = process.row(Table.WAIT_WINDOWS, 0).set("stack_id", process.stack(NAME));
            List.of("route", "step", "awaits", "function").forEach(column -> dumps.set(column, NAME));
            out.add(dumps.set("dumps", 1L));
        }
        return root;
    }

    /** Matches text that a terminal would act on. Line feeds between lines are fine. */
    public static Pattern controlCharacters() {
        return Pattern.compile("[\\p{Cc}\\p{Cf}&&[^\\n]]");
    }
}
