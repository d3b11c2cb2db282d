package dev.pollwatch.support;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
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

    /** Skips the test, or fails it where every test has to run. */
    public static void require(boolean available, String whatIsMissing) {
        if (!available && Boolean.getBoolean("pollwatch.test.all")) {
            throw new AssertionError(whatIsMissing);
        }
        assumeTrue(available, whatIsMissing);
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
