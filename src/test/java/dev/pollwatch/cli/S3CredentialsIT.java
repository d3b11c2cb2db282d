package dev.pollwatch.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.pollwatch.support.Launched;
import dev.pollwatch.support.Programs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The default chain ends at a metadata address, so each run has a network of its own. */
class S3CredentialsIT {
    @TempDir
    Path home;

    /** Runs a command against a server that prints who has signed each request, and refuses it. */
    public static final class AgainstAServer {
        private AgainstAServer() {}

        public static void main(String[] arguments) throws IOException {
            System.setProperty("user.home", System.getenv("HOME"));
            HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
            server.createContext("/", request -> {
                System.out.println(request.getRequestHeaders().getFirst("Authorization"));
                request.sendResponseHeaders(403, -1);
                request.close();
            });
            server.start();
            Main.main(Stream.concat(
                            Stream.of(
                                    "report",
                                    "s3://fleet/out",
                                    "-Ds3.endpoint=http://127.0.0.1:"
                                            + server.getAddress().getPort(),
                                    "-Ds3.endpoint.region=us-east-1",
                                    "-Ds3.path.style.access=true"),
                            Stream.of(arguments))
                    .toArray(String[]::new));
        }
    }

    @Test
    void aProfileSignsUnlessTheOptionsHoldKeys() throws Exception {
        Files.writeString(Files.createDirectory(home.resolve(".aws")).resolve("credentials"), """
                [default]
                aws_access_key_id = of-default
                aws_secret_access_key = made-up
                [traces]
                aws_access_key_id = of-profile
                aws_secret_access_key = made-up
                """);

        assertThat(run()).contains("Credential=of-profile/");
        assertThat(run("-Ds3.access-key=of-options", "-Ds3.secret-key=made-up")).contains("Credential=of-options/");
    }

    @Test
    void withNoCredentialsOneLineSaysWhereToPutThem() throws Exception {
        assertThat(run())
                .hasLineCount(1)
                .contains("s3://fleet/out/_pollwatch/format-version: found no AWS credentials; set AWS_PROFILE");
    }

    private String run(String... options) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                "env",
                "-i",
                "PATH=" + System.getenv("PATH"),
                "HOME=" + home,
                "AWS_PROFILE=traces",
                "AWS_EC2_METADATA_DISABLED=true",
                "FLINK_PLUGINS_DIR=" + Path.of("target", "plugins").toAbsolutePath()));
        command.addAll(Launched.java(AgainstAServer.class, List.of(options)));
        try (Launched run = new Launched(Programs.inOwnNetwork(command))) {
            assertThat(run.exitCode()).as(run.err()).isEqualTo(ExitCode.USAGE);
            return run.out() + run.err();
        }
    }
}
