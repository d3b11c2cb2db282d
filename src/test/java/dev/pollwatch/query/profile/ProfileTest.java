package dev.pollwatch.query.profile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.query.HostileOutput;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.query.SyntheticOutput;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Programs;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class ProfileTest {
    @TempDir
    Path folder;

    private static long total(String folded) {
        return folded.lines()
                .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)))
                .sum();
    }

    private static long samples(String condition) {
        String query = "SELECT count(*) FROM samples JOIN stacks USING (stack_id) WHERE " + condition;
        long samples = Long.parseLong(CliRun.rows(Recorded.fleet(), query).get(0));
        assertThat(samples).isPositive();
        return samples;
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "--format=folded | source = 'cpu'",
                "--source=sched | source = 'sched'",
                "--source=sched --in-poll | source = 'sched' AND poll_start_ns IS NOT NULL",
                "--min-poll=10ms | source = 'cpu' AND poll_duration_ns >= 10e6",
                "--min-poll=500us | source = 'cpu' AND poll_duration_ns >= 500e3",
                "--spawn-loc=src/faults.rs:28:29 | source = 'cpu' AND spawn_loc = 'src/faults.rs:28:29'",
                "--host=web-5 | source = 'cpu' AND host = 'web-5'"
            })
    void foldedStacksAddUpToTheSamplesTable(String flags, String condition) {
        Object[] arguments = Stream.concat(Stream.of("profile", Recorded.fleet()), Stream.of(flags.split(" ")))
                .toArray();
        assertThat(total(CliRun.ok(arguments).out())).isEqualTo(samples(condition));
    }

    @Test
    void notableDetailGivesTheSameProfileAndSaysWhenItCannot() {
        CliRun whole = CliRun.ok("profile", Recorded.notableFleet());
        assertThat(whole.out()).isEqualTo(CliRun.ok("profile", Recorded.fleet()).out());
        assertThat(whole.err()).doesNotContain("notable");

        CliRun longPolls = CliRun.ok("profile", Recorded.notableFleet(), "--min-poll", "10ms");
        assertThat(longPolls.out()).contains("render_invoice");
        assertThat(longPolls.err()).contains("--detail notable");
    }

    @Test
    void goToolPprofShowsTheSameTotals() throws IOException, InterruptedException {
        Path go = Programs.onPath("go");
        Path profile = folder.resolve("cpu.pb.gz");
        CliRun.ok("profile", Recorded.fleet(), "--format", "pprof", "--to", profile);

        Process pprof = new ProcessBuilder(
                        go.toString(), "tool", "pprof", "-top", "-nodefraction=0", profile.toString())
                .redirectErrorStream(true)
                .start();
        String top = new String(pprof.getInputStream().readAllBytes(), StandardCharsets.UTF_8);

        assertThat(pprof.waitFor()).as(top).isZero();
        String function = "shop::faults::render_invoice";
        assertThat(top)
                .contains("100% of " + samples("source = 'cpu'") + " total")
                .containsPattern("(?m)^ *%d +\\S+ +\\S+ +%d +\\S+ +%s$"
                        .formatted(
                                samples("source = 'cpu' AND frames[1] = '" + function + "'"),
                                samples("source = 'cpu' AND list_contains(frames, '" + function + "')"),
                                function));
    }

    @Test
    void aHostileSymbolStaysOneFrame() throws IOException {
        assertThat(CliRun.ok("profile", HostileOutput.write(folder)).out())
                .isEqualTo("main;app::" + HostileOutput.PRINTED.replace(';', ',') + " 1320\n");
    }

    @Test
    void samplesWhoseStackIsNotCommittedYetAreKept() throws IOException {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            out.add(out.process("a").samples(0, "x", 7, "leaf").set("stack_id", "later"));
        }
        assertThat(CliRun.ok("profile", folder).out()).isEqualTo("[unknown stack] 7\n");
    }

    @Test
    void toIsATimeUnlessItIsPlainlyAFile() throws IOException {
        Path out = HostileOutput.write(folder);
        Path file = folder.resolve("stacks.txt");
        CliRun.ok("profile", out, "--to", "2026-01-05T10:00:09.5Z", "--to=" + file);
        assertThat(total(Files.readString(file))).isEqualTo(440);
        assertThat(CliRun.refused("profile", out, "--to", "yesterday")).contains("not a time");
        assertThat(CliRun.refused("profile", out, "--min-poll", "long")).contains("not a duration");
        assertThat(CliRun.refused("profile", out, "-o", folder.resolve("absent/x")))
                .contains("cannot write", "absent/x");
    }
}
