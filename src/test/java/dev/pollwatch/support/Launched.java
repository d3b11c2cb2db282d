package dev.pollwatch.support;

import dev.pollwatch.cli.Main;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/** A process of a test's own. Closing it kills it, as {@code kill -9} does. */
public final class Launched implements AutoCloseable {
    private final Path stdout = Files.createTempFile("pollwatch-", ".out");
    private final Path stderr = Files.createTempFile("pollwatch-", ".err");
    private final Process process;

    public Launched(List<String> command) throws IOException {
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectOutput(stdout.toFile()).redirectError(stderr.toFile());
        builder.environment()
                .put(
                        "FLINK_PLUGINS_DIR",
                        Path.of("target", "plugins").toAbsolutePath().toString());
        builder.environment().put("AWS_EC2_METADATA_DISABLED", "true");
        process = builder.start();
    }

    public static Launched pollwatch(Object... arguments) throws IOException {
        return new Launched(java(Main.class, arguments));
    }

    /** The command for a main class. Arguments that are lists are spliced in. */
    public static List<String> java(Class<?> main, Object... arguments) {
        List<String> command = new ArrayList<>();
        if (System.getProperty("os.name").equals("Linux")) {
            // A shell's background jobs ignore SIGINT, and pass that on to their children.
            command.addAll(List.of("env", "--default-signal=INT"));
        }
        command.addAll(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx1g",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Dlog4j.configurationFile=conf/log4j2.properties",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        for (Object argument : arguments) {
            (argument instanceof List<?> several ? several : List.of(argument))
                    .forEach(each -> command.add(each.toString()));
        }
        return command;
    }

    /** Waits for something that this process has to be alive for. */
    public void await(String what, Callable<Boolean> condition) throws Exception {
        try {
            Await.until(what, () -> {
                if (!process.isAlive()) {
                    throw new AssertionError("it exited with " + process.exitValue() + " before " + what);
                }
                return condition.call();
            });
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + "\n" + err(), e);
        }
    }

    /** Presses Ctrl-C, and returns the exit code. */
    public int interrupt() throws Exception {
        new ProcessBuilder("sh", "-c", "kill -INT " + process.pid()).start().waitFor();
        return exitCode();
    }

    public int exitCode() throws IOException, InterruptedException {
        if (!process.waitFor(3, TimeUnit.MINUTES)) {
            throw new AssertionError("it does not exit\n" + err());
        }
        return process.exitValue();
    }

    /** Waits for exit code 0, and returns what was printed. */
    public String succeed() throws IOException, InterruptedException {
        if (exitCode() != 0) {
            throw new AssertionError("it exited with " + process.exitValue() + "\n" + out() + err());
        }
        return out();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public long pid() {
        return process.pid();
    }

    public String out() throws IOException {
        return new String(Files.readAllBytes(stdout), StandardCharsets.UTF_8);
    }

    public String err() throws IOException {
        return new String(Files.readAllBytes(stderr), StandardCharsets.UTF_8);
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly().onExit().join();
        Files.deleteIfExists(stdout);
        Files.deleteIfExists(stderr);
    }
}
