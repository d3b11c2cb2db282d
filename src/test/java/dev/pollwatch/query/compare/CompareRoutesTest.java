package dev.pollwatch.query.compare;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pollwatch.query.SyntheticOutput;
import dev.pollwatch.summary.Part;
import dev.pollwatch.support.CliRun;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompareRoutesTest {
    @TempDir
    Path folder;

    /** Two hosts serve /list, and 1% of /rare, which spends all but 1 ms in the step tax. */
    private void release(int release, long load, long pollsPerWindow, long taxNs) throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            for (String name : List.of("a", "b")) {
                SyntheticOutput.Process host = out.process("shop", name, "boot" + release);
                out.add(host.segment(100 * release, 6).set("metadata", Map.of("v", "" + release)));
                for (int window = 100 * release; window < 100 * release + 6; window++) {
                    out.add(host.polls(window, "x", Map.of(MS, pollsPerWindow), Map.of()));
                    out.add(host.worker(window, 0, 0));
                    out.add(host.requests(window, "/list", 990 * load, Part.WAITING, 9 * MS));
                    out.add(host.requests(window, "/rare", 10 * load, Part.WAITING, MS + taxNs));
                    out.add(host.spans(window, "/rare", "tax", "request", 10 * load, Part.WAITING, taxNs));
                }
            }
        }
    }

    private JsonNode compare(Object... flags) throws IOException {
        return CliRun.ok(ArrayUtils.addAll(
                        new Object[] {"compare", folder, "--before", "v=1", "--after", "v=2", "--json"}, flags))
                .json();
    }

    @Test
    void aRareRouteIsJudgedOnItsOwnAndMorePollsAreNoMoreLoad() throws IOException {
        release(1, 1, 2000, MS);
        release(2, 1, 20_000, 5 * MS);

        assertThat(compare().get("verdict").asText()).isEqualTo("regressed");
        assertThat(compare().get("load_ratio").asDouble()).isEqualTo(1);
        assertThat(compare().get("changes").valueStream())
                .extracting(
                        change -> change.get("route").asText(),
                        change -> change.get("step").asText())
                .containsExactly(tuple("/rare", "null"), tuple("/rare", "tax"));
        assertThat(compare("--route", "/list").get("verdict").asText()).isEqualTo("unchanged");
        assertThat(compare("--route", "/typo").get("verdict").asText()).isEqualTo("inconclusive");
    }

    @Test
    void moreRequestsMayExplainALongerWait() throws IOException {
        release(1, 1, 2000, MS);
        release(2, 2, 4000, 2 * MS);
        assertThat(compare().get("load_ratio").asDouble()).isEqualTo(2);
        assertThat(compare().get("changes")).isEmpty();
    }
}
