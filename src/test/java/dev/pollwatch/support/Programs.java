package dev.pollwatch.support;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.util.IOUtils;

/** Programs from outside the checkout that some tests need. */
public final class Programs {
    private Programs() {}

    /** The program that the system property {@code pollwatch.test.NAME} points at. */
    public static String named(String name) {
        String program = System.getProperty("pollwatch.test." + name, "");
        require(
                !program.isEmpty() && Files.isExecutable(Path.of(program)),
                "-Dpollwatch.test." + name + " names no program");
        return program;
    }

    /** The program of some name on the PATH. */
    public static Path onPath(String name) {
        Optional<Path> program = Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
        require(program.isPresent(), name + " is not on the PATH");
        return program.orElseThrow();
    }

    /** Skips the test, or fails it where every test has to run. */
    public static void require(boolean available, String whatIsMissing) {
        if (!available && Boolean.getBoolean("pollwatch.test.all")) {
            throw new AssertionError(whatIsMissing);
        }
        assumeTrue(available, whatIsMissing);
    }

    /** A command in a network namespace that has only loopback. */
    public static List<String> inOwnNetwork(List<String> command) throws IOException, InterruptedException {
        return isolated("-rn", "ip link set lo up", command);
    }

    /** A command that sees a disk of this size, such as {@code 64k}, in place of a folder. */
    public static List<String> withSmallDisk(Path folder, String size, List<String> command)
            throws IOException, InterruptedException {
        return isolated("-rm", "mount -t tmpfs -o size=" + size + " tmpfs '" + folder + "'", command);
    }

    private static List<String> isolated(String namespaces, String setUp, List<String> command)
            throws IOException, InterruptedException {
        try (Launched probe = new Launched(List.of("env", "unshare", namespaces, "sh", "-c", setUp))) {
            require(probe.exitCode() == 0, "needs the right to run: unshare " + namespaces + " " + setUp);
        }
        return Stream.concat(
                        Stream.of("unshare", namespaces, "sh", "-c", setUp + " && exec \"$@\"", "sh"), command.stream())
                .toList();
    }

    /** Ports on loopback that were free just now. */
    public static int[] freePorts(int count) throws IOException {
        List<ServerSocket> sockets = new ArrayList<>();
        try {
            while (sockets.size() < count) {
                sockets.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
            }
            return sockets.stream().mapToInt(ServerSocket::getLocalPort).toArray();
        } finally {
            sockets.forEach(IOUtils::closeQuietly);
        }
    }
}
