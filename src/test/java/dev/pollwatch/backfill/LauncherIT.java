package dev.pollwatch.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.support.Await;
import dev.pollwatch.support.ExpectedPolls;
import dev.pollwatch.support.Launched;
import dev.pollwatch.support.TraceWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LauncherIT {
    private static final Path TARGET = Path.of("target").toAbsolutePath();

    @TempDir
    private Path folder;

    @Test
    void inACheckoutItBuildsOnFirstUseAndAfterAChange() throws Exception {
        Path launcher = builtCheckout();
        Path link = Files.createSymbolicLink(
                Files.createDirectory(folder.resolve("links")).resolve("pw"),
                Path.of("..").resolve(folder.relativize(launcher)));
        TraceWriter.opened(1).end(5, 3).writeTo(folder.resolve("a trace.bin"));

        assertThat(succeed(link, "dump", "a trace.bin")).contains("PollEndEvent");
        assertThat(succeed(link, "--version")).matches("pollwatch \\d.*\n");
        assertThat(Files.readAllLines(folder.resolve("builds"))).hasSize(1);

        Path source = Files.createFile(launcher.resolveSibling("src/main/New.java"));
        Files.setLastModifiedTime(source, FileTime.from(Instant.now().plusSeconds(5)));
        succeed(link, "--version");
        assertThat(Files.readAllLines(folder.resolve("builds"))).hasSize(2);
    }

    @Test
    void aFailedBuildIsShownAndRunsNothing() throws Exception {
        try (Launched run = launch(checkout("echo '[ERROR] no such symbol'; exit 1"), "--version")) {
            assertThat(run.exitCode()).isOne();
            assertThat(run.out()).isEmpty();
            assertThat(run.err()).contains("no such symbol", "build.log");
        }
    }

    @Test
    void theTarballRunsOutsideTheCheckout() throws Exception {
        succeed(Path.of("tar"), "xzf", TARGET.resolve("pollwatch.tar.gz").toString());
        Path link = Files.createSymbolicLink(folder.resolve("pw"), folder.resolve("pollwatch/bin/pollwatch"));

        assertThat(succeed(link, "--version")).matches("pollwatch \\d.*\n");
        try (Launched run =
                launch(link, "backfill", ExpectedPolls.FLEET.toString(), "--out", "out", "--parallelism", "8")) {
            // Signals arrive only if the script has replaced itself.
            run.await(
                    "it is the JVM",
                    () -> ProcessHandle.of(run.pid())
                            .flatMap(process -> process.info().command())
                            .orElse("")
                            .endsWith("/java"));
            assertThat(run.succeed()).contains("193,528");
            assertThat(run.err().lines()).as("no log noise").allMatch(line -> line.contains("segments"));
        }
        ExpectedPolls.assertFleet(folder.resolve("out"));
        assertThat(succeed(link, "sql", "out", "SELECT count(*) FROM polls", "--format", "csv"))
                .contains("193528");
        try (Launched refused = launch(link, "backfill", "absent", "--out", "out")) {
            assertThat(refused.exitCode()).isEqualTo(2);
            assertThat(refused.err().lines()).singleElement().asString().endsWith("absent: no such file or folder");
        }
    }

    @Test
    void itRunsInASmallHeapAndAKillLeavesNoTemporaryFiles() throws Exception {
        Path launcher = builtCheckout();
        Path temporary = Files.createDirectory(folder.resolve("tmp"));
        Path abandoned = Files.createDirectory(temporary.resolve("pollwatch-run.12345678"));
        Files.createDirectory(folder.resolve("in"));
        String[] small = {
            "POLLWATCH_JAVA_OPTS=-Xmx512m", "TMPDIR=" + temporary, launcher.toString(), "watch", "in", "--out=out"
        };
        try (Launched watch = launch(Path.of("env"), small)) {
            watch.await("the job runs", () -> Files.exists(folder.resolve("out/_pollwatch/checkpoints")));
            succeed(
                    Path.of("env"),
                    "POLLWATCH_JAVA_OPTS=-Xmx1g",
                    "TMPDIR=" + temporary,
                    launcher.toString(),
                    "--version");
            assertThat(abandoned).doesNotExist();
            assertThat(temporary).isDirectoryRecursivelyContaining("glob:**.jar");
        }
        Await.until("nothing is left", () -> temporary.toFile().list().length == 0);

        try (Launched absurd =
                launch(Path.of("env"), "POLLWATCH_JAVA_OPTS=-Xms2g -Xmx1g", launcher.toString(), "--version")) {
            assertThat(absurd.exitCode()).isOne();
            assertThat(absurd.err()).containsIgnoringCase("heap size");
        }
    }

    @Test
    void namesMeanTheSameUnderALocaleThatIsNotInstalled() throws Exception {
        String launcher = builtCheckout().toString();
        TraceWriter.opened(1)
                .poll(5, 9, 0, 1, "a.rs:1:1")
                .writeTo(folder.resolve("in/2026-06-01/0000/café/münchen-1/qmxz-481/1780272000-0.bin"));
        Path env = Path.of("env");
        String locale = "LANG=xx_XX.UTF-8";
        String count = "SELECT service, count(*) FROM polls WHERE host = 'münchen-1' GROUP BY 1";

        succeed(env, locale, launcher, "backfill", "in", "--out=out");

        assertThat(succeed(env, locale, launcher, "sql", "out", count, "--format=csv"))
                .endsWith("café,1\n");
    }

    private Path builtCheckout() throws IOException {
        return checkout("ln -sf '" + TARGET + "/pollwatch.jar' target/ && ln -sfn '" + TARGET + "/lib' target/lib");
    }

    /** A checkout whose Maven is a script, since a build inside a build would take minutes. */
    private Path checkout(String build) throws IOException {
        Path home = Files.createDirectory(folder.resolve("a checkout"));
        Files.createDirectories(home.resolve("src/main"));
        Files.createFile(home.resolve("pom.xml"));
        Files.createSymbolicLink(home.resolve("conf"), Path.of("conf").toAbsolutePath());
        Files.copy(
                Path.of("bin/pollwatch"),
                Files.createDirectory(home.resolve("bin")).resolve("pollwatch"));
        Path maven = Files.writeString(
                Files.createDirectory(folder.resolve("tools")).resolve("mvn"),
                "#!/bin/sh\necho \"$*\" >>'" + folder + "/builds'\n" + build + "\n");
        Files.setPosixFilePermissions(maven, PosixFilePermissions.fromString("rwx------"));
        return Files.copy(Path.of("pollwatch"), home.resolve("pollwatch"), StandardCopyOption.COPY_ATTRIBUTES);
    }

    private String succeed(Path program, String... arguments) throws IOException, InterruptedException {
        try (Launched run = launch(program, arguments)) {
            return run.succeed();
        }
    }

    /** Starts in the temporary folder, with nothing that points back at the checkout. */
    private Launched launch(Path program, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                "sh",
                "-c",
                "cd \"$0\" && unset FLINK_PLUGINS_DIR && PATH=$0/tools:$PATH exec \"$@\"",
                folder.toString(),
                program.toString()));
        command.addAll(List.of(arguments));
        return new Launched(command);
    }
}
