package dev.pollwatch.backfill;

import static dev.pollwatch.support.TraceWriter.opened;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Duck;
import dev.pollwatch.support.ExpectedPolls;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class BadInputTest {
    @TempDir
    private Path folder;

    @Test
    void damagedSegmentsAreNamedAndChangeNothingElse() throws IOException, SQLException {
        Path in = folder.resolve("in");
        Path out = folder.resolve("out");
        onePoll().raw(2, 1).writeTo(in.resolve("cut.bin"));
        onePoll().raw(0x7E).poll(30, 40, 0, 7, "lost.rs:1:1").writeTo(in.resolve("bad-frame.bin"));
        Files.writeString(in.resolve("old.bin"), "TOKIOTRC and so on");
        Files.writeString(in.resolve("future.bin"), "TRC\0\2");
        Files.writeString(in.resolve("notes\u001b[2J.bin"), "not a trace");
        Files.write(
                in.resolve("bomb.bin.gz"),
                TraceWriter.gzip(Arrays.copyOf(onePoll().bytes(), 9 << 20)));

        CliRun run = CliRun.of(
                        "backfill", in, ExpectedPolls.FLEET, "--out", out, "-D", "pollwatch.segment.max-size=8mb")
                .assertExit(3);

        assertThat(Duck.rows("SELECT key, status, events FROM "
                        + Duck.table(out, "segments")
                        + " WHERE status <> 'ok' AND problem IS NOT NULL ORDER BY key"))
                .containsExactly(
                        "bad-frame.bin corrupt 2",
                        "bomb.bin.gz too_large null",
                        "cut.bin truncated 2",
                        "future.bin unsupported null",
                        "notes\u001b[2J.bin unsupported null",
                        "old.bin unsupported null");
        assertThat(run.out() + run.err())
                .contains("bad-frame.bin", "unknown frame tag 0x7e")
                .containsSubsequence("bad-frame.bin is", "bomb.bin.gz is", "future.bin is", "and 1 more")
                .doesNotContain("\u001b", "Exception");
        assertThat(Duck.rows(
                        "SELECT boot_id FROM " + Duck.table(out, "polls") + " WHERE service = 'unknown' ORDER BY 1"))
                .containsExactly("bad-frame", "cut");
        Files.move(out.resolve("polls/service=unknown"), folder.resolve("aside"));
        ExpectedPolls.assertFleet(out);
    }

    @Test
    void anInputThatIsNotThere() {
        backfill(folder.resolve("absent")).assertRefused("absent: no such file or folder");
        backfill("gopher://nowhere/traces").assertRefused("no Flink file system plugin serves 'gopher'");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void anInputWithNoSegments() throws IOException {
        Path in = Files.createDirectory(folder.resolve("in"));
        backfill(in).assertRefused("no files there");

        onePoll().writeTo(in.resolve("trace.0.bin.active"));
        backfill(in).assertRefused("finished segment");
    }

    @Test
    void noInputOrNoOutput() {
        CliRun.of("backfill", "--out", folder).assertRefused("give an INPUT");
        CliRun.of("backfill", ExpectedPolls.FLEET).assertRefused("--out");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --service cart | no segment matches
            --host web-9 | no segment matches
            --to 2020-01-01 | no segment matches
            --from yesterday | 'yesterday' is not a time
            --from -1h --to -2h | is not before
            --window 10 | pollwatch.window needs a unit, such as 10s
            --window 2h | pollwatch.window must be from 100ms to 1h
            --window soon | pollwatch.window cannot be 'soon'
            --detail some | --detail
            --parallelism 0 | from 1 to 360
            --paralelism 2 | Unknown option
            --job absent.yaml | absent.yaml: no such job file
            -Dpollwatch.windw=5s | did you mean pollwatch.window?
            -Dpollwatch.segment.max-size=3gb | at most 2047mb
            -Dpollwatch.findings.queue-depth=-1 | must not be negative
            -Dpollwatch.decoder.structure-key-provider=no.Such -Dpollwatch.decoder.fallback-telemetry=coarse | no.Such
            """, quoteCharacter = '"')
    void aBadOption(String options, String why) {
        backfill(ExpectedPolls.FLEET, options.split(" ")).assertRefused(why);
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void anOutputThatCannotBeWritten() throws IOException {
        Path file = Files.writeString(folder.resolve("out"), "mine");

        backfill(ExpectedPolls.FLEET).assertRefused("is a file");
        CliRun below = CliRun.of("backfill", ExpectedPolls.FLEET, "--out", file.resolve("below"))
                .assertExit(2);
        assertThat(below.err().lines().filter(line -> !line.startsWith("Reading")))
                .singleElement()
                .asString()
                .contains("cannot write to " + file.resolve("below"));
        assertThat(file).hasContent("mine");
    }

    @Test
    void anOutputThatHoldsSomethingElseIsLeftAlone() throws IOException {
        Path mine =
                Files.writeString(Files.createDirectory(folder.resolve("out")).resolve("notes.txt"), "mine");

        backfill(ExpectedPolls.FLEET).assertRefused("holds something other than pollwatch tables");
        assertThat(mine.getParent().toFile().list()).containsExactly("notes.txt");
    }

    @Test
    void anOutputOfANewerFormat() throws IOException {
        Files.writeString(
                Files.createDirectories(folder.resolve("out/_pollwatch")).resolve("format-version"), "4\n");

        backfill(ExpectedPolls.FLEET).assertRefused("format version 4", "newer pollwatch");
    }

    @ParameterizedTest
    @ValueSource(strings = {"backfill", "watch", "analyze", "dump", "sql", "schema", "report", "profile", "compare"})
    void everyCommandHasHelp(String command) {
        assertThat(CliRun.of(command, "--help").assertExit(0).out()).contains("Usage: pollwatch " + command, "--job");
    }

    private CliRun backfill(Object input, String... options) {
        return CliRun.of(
                Stream.concat(Stream.of("backfill", input, "--out", folder.resolve("out")), Arrays.stream(options))
                        .toArray());
    }

    private static TraceWriter onePoll() {
        return opened(1).poll(10, 20, 0, 7, "src/main.rs:1:1");
    }
}
