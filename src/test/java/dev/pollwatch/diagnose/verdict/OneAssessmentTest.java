package dev.pollwatch.diagnose.verdict;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Outside;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code analyze}, the end of {@code backfill} and {@code report} say the same. */
@Tag("slow")
class OneAssessmentTest {
    @ParameterizedTest
    @CsvSource({"testdata/fleet,all", "testdata/fleet,notable", "testdata/releases,notable"})
    void onTheProjectsRecordings(String input, String detail) throws IOException {
        assertAgree(input, Recorded.of(input, "--detail", detail));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "size-rotation",
                "schedule-latency",
                "upstream/demo-2026-03-19.bin",
                "upstream/demo-2026-05-08.bin",
                "upstream/demo-2026-05-15.bin",
                "upstream/demo-2026-10-26.bin"
            })
    void onTheOtherRecordings(String name) throws IOException {
        Path input = Outside.folder("pollwatch.test.recordings").resolve("traces/" + name);
        assertAgree(input, Recorded.of(input, "--detail", "notable"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"web-1", "web-2", "web-3", "web-4", "web-5"})
    void wordForWordOnOneProcess(String host) throws IOException {
        JsonNode analysis =
                CliRun.ok("analyze", "testdata/fleet", "--host", host, "--json").json();
        JsonNode report =
                CliRun.ok("report", Recorded.fleet(), "--host", host, "--json").json();
        assertThat(report.required("verdict")).isEqualTo(analysis.required("verdict"));
        assertThat(report.required("incidents")).isEqualTo(analysis.required("incidents"));
        assertThat(report.required("not_measured")).isEqualTo(analysis.at("/coverage/not_measured"));
    }

    /** Holds the three to one another. The flags are those that the backfill had for its windows. */
    static void assertAgree(Object input, Recorded.Backfill backfill, String... flags) throws IOException {
        String report = CliRun.ok("report", backfill.out()).out();
        assertThat(StringUtils.substringBefore(backfill.summary(), "Coverage"))
                .contains("(blame: ")
                .isEqualTo(StringUtils.substringBefore(report, "Coverage"));

        // Of several processes, analyze prints the worst first. Only sums can differ then.
        List<String> analysis = CliRun.ok(ArrayUtils.addAll(new Object[] {"analyze", input}, (Object[]) flags))
                .out()
                .lines()
                .toList();
        boolean several = analysis.get(0).startsWith("process ");
        for (String line : List.of("[A-Z]+ \\(blame: .*", " 1\\. (warning|critical) .*")) {
            assertThat(first(line, analysis, several))
                    .isEqualTo(first(line, report.lines().toList(), several));
        }
    }

    private static String first(String pattern, List<String> lines, boolean withoutFigures) {
        String line =
                lines.stream().filter(one -> one.matches(pattern)).findFirst().orElse("");
        return withoutFigures ? line.replaceFirst("(\\):| and \\d+ more hosts?:|(?<!blame):).*", "") : line;
    }
}
