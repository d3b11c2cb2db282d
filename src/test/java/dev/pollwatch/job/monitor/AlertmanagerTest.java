package dev.pollwatch.job.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.pollwatch.job.PollwatchJob;
import dev.pollwatch.job.config.JobCommand;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.support.Await;
import dev.pollwatch.support.CliRun;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class AlertmanagerTest {
    private final List<String> taken = new CopyOnWriteArrayList<>();
    private HttpServer server;
    private String address;

    @BeforeEach
    void listen() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", request -> {
            String path = request.getRequestURI().getPath();
            boolean up = !path.startsWith("/down");
            if (up) {
                taken.add(path
                        + " "
                        + request.getRequestHeaders().get("Authorization")
                        + " "
                        + request.getRequestHeaders().get("X-Scope-OrgID"));
            }
            request.sendResponseHeaders(up ? 200 : 503, -1);
            request.close();
        });
        server.start();
        address = "127.0.0.1:" + server.getAddress().getPort();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void everyPeerGetsEachAlertWithItsLoginThoughOneIsDown() throws Exception {
        try (Alertmanager alertmanager = start(
                "--alertmanager=http://" + address + "/down",
                "--alertmanager=http://me:p%40ss@" + address + "/one/",
                "--alertmanager=http://" + address + "/two/api/v2/alerts",
                "-Dpollwatch.alerts.http-headers.X-Scope-OrgID=shop")) {
            raiseAndAwait(alertmanager, 2);
        }
        assertThat(taken)
                .containsExactlyInAnyOrder(
                        "/one/api/v2/alerts [Basic bWU6cEBzcw==] [shop]", "/two/api/v2/alerts null [shop]");
    }

    @Test
    void aTokenFileIsReadForEachPost(@TempDir Path folder) throws Exception {
        Path token = Files.writeString(folder.resolve("token"), "old\r\n");
        try (Alertmanager alertmanager = start(
                "-Dpollwatch.alerts.alertmanager-url=http://" + address,
                "-Dpollwatch.alerts.bearer-token-file=" + token)) {
            raiseAndAwait(alertmanager, 1);
            Files.writeString(token, "new");
            raiseAndAwait(alertmanager, 2);
        }
        assertThat(taken).containsExactly("/api/v2/alerts [Bearer old] null", "/api/v2/alerts [Bearer new] null");
    }

    @Test
    void neitherFlinkNorAMessageShowsASecret() {
        String withLogin = "--alertmanager=http://me:hunter2@" + address;
        for (String[] flags : List.of(
                new String[] {withLogin, "-Dpollwatch.alerts.http-headers.X-Key=hunter2"},
                new String[] {"--alertmanager=http://" + address, "-Dpollwatch.alerts.basic-auth=me:hunter2"},
                new String[] {"--alertmanager=http://" + address, "-Dpollwatch.alerts.bearer-token=hunter2"})) {
            Configuration options = options(flags);
            JobSettings settings = JobSettings.of(options, true, false);
            options.addAll(PollwatchJob.flinkSettings(options, settings));

            assertThat(settings + " " + ConfigurationUtils.hideSensitiveValues(options.toMap()))
                    .contains(address)
                    .doesNotContain("hunter2", "Basic ");
        }
        assertThat(CliRun.of("backfill", withLogin).err()).contains(address).doesNotContain("hunter2");
    }

    private void raiseAndAwait(Alertmanager alertmanager, int posts) throws Exception {
        alertmanager.queue().raise(AlertQueueTest.finding("a", "critical", 9, "f"));
        Await.until("it is posted", () -> taken.size() >= posts);
    }

    private static Alertmanager start(String... flags) {
        return new Alertmanager(
                JobSettings.of(options(flags), true, false).alerts(),
                new Rotations(Duration.ZERO),
                new UnregisteredMetricsGroup());
    }

    private static Configuration options(String... flags) {
        return CommandLine.populateCommand(
                        new JobCommand.Watch(),
                        Stream.concat(Stream.of("in", "--out=out"), Stream.of(flags))
                                .toArray(String[]::new))
                .load();
    }
}
