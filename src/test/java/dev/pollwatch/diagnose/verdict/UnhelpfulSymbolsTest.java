package dev.pollwatch.diagnose.verdict;

import static dev.pollwatch.diagnose.Scene.HERE;
import static dev.pollwatch.diagnose.Scene.MS;
import static dev.pollwatch.diagnose.Scene.S;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.text.Json;
import dev.pollwatch.diagnose.Scene;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.query.page.Graph;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a summary says when stacks have no names, no callers, or names of thousands of characters. */
@Tag("slow")
class UnhelpfulSymbolsTest {
    private static final String RUN_TASK = "tokio::runtime::task::harness::Harness<T,S>::poll";

    @TempDir
    Path folder;

    @Test
    void aStrippedBinaryIsABlindSpotAndNoAddressIsBlamed() throws IOException {
        String summary = summary(computing("[unknown] 0x55d0", "[unknown] 0x55e0", "start_thread"));

        assertThat(summary).contains("no symbols", "strip = false").doesNotContain("force-frame-pointers");
        assertThat(summary.substring(0, summary.indexOf("Coverage")))
                .contains("10 long polls from " + HERE)
                .doesNotContain("0x55", "start_thread");
    }

    @Test
    void stacksOfOneFrameAskForFramePointers() throws IOException {
        assertThat(summary(computing("shop::compact")))
                .contains("force-frame-pointers=yes")
                .doesNotContain("no symbols");
    }

    @Test
    void wholeStacksAreNoBlindSpot() throws IOException {
        assertThat(summary(computing("shop::compact", "shop::run::{{closure}}", RUN_TASK)))
                .contains("computing in shop::compact")
                .doesNotContain("no symbols", "force-frame-pointers");
    }

    @Test
    void hugeGenericNamesAreShortForPeopleAndWholeInTheStack() throws IOException {
        String layers = "tower::util::MapResponse<".repeat(150) + "shop::Orders" + ", shop::Layer>".repeat(150);
        String quote = "shop::pricing::quote::<" + layers + ">";
        Path input = computing(
                "<alloc::vec::Vec<" + layers + "> as core::clone::Clone>::clone",
                quote,
                "<shop::Checkout<" + layers + "> as tower_service::Service<shop::Request>>::call::{closure#0}",
                RUN_TASK);

        assertThat(CliRun.ok("analyze", input, "--json")
                        .json()
                        .at("/verdict/headline")
                        .asText())
                .contains("computing in shop::pricing::quote (from Checkout::call)")
                .hasSizeLessThan(200);
        assertThat(summary(input)).doesNotContain("MapResponse", "…");
        assertThat(CliRun.rows(Recorded.of(input).out(), "SELECT length(frames[2]) FROM stacks"))
                .containsExactly(String.valueOf(quote.length()));
    }

    @Test
    void theFlameGraphAndTheFindingAgreeOnOwnCodeThatOnlyAnOptionNames() throws IOException {
        Path input = computing("pixels::scale", "shop::photo::shrink", RUN_TASK);
        Path out = Recorded.of(input, "-Dpollwatch.findings.own-crates=pixels").out();

        assertThat(CliRun.rows(
                        out, "SELECT DISTINCT function, own_functions FROM findings JOIN stacks USING (stack_id)"))
                .containsExactly("pixels::scale,\"[\"\"pixels::scale\"\"]\"");
        try (Database database = Database.open(new OutputFolder(out.toString()), Scope.ALL, folder)) {
            assertThat(Json.compact(Graph.ON_CPU.read(database, null)))
                    .contains("\"pixels::scale\",\"role\":\"own\"", "\"shop::photo::shrink\",\"role\":\"library\"");
        }
    }

    private static String summary(Path input) {
        return CliRun.ok("analyze", input).out();
    }

    /** Ten polls compute for 40 ms in these frames. */
    private Path computing(String... frames) throws IOException {
        TraceWriter trace = Scene.profiled(0);
        for (int poll = 0; poll < 10; poll++) {
            long startNs = poll * S + MS;
            trace.unpark(startNs, 0, 100, poll * 40 * MS, null)
                    .poll(startNs, startNs + 40 * MS, 0, 7, HERE)
                    .park(startNs + 40 * MS, 0, 100, (poll + 1) * 40 * MS);
            for (int tick = 0; tick < 4; tick++) {
                trace.sample(startNs + MS + tick * 10 * MS, 100, true, frames);
            }
        }
        return Scene.boot(folder, trace);
    }
}
