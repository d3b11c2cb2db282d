package dev.pollwatch.app.serve;

import static dev.pollwatch.support.LeakyService.EMAIL;
import static dev.pollwatch.support.LeakyService.SECRET;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.pollwatch.base.io.Locations;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.LeakyService;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.TestCluster;
import java.io.IOException;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.Configurator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Looks for a service's secrets in everything that pollwatch stores, shows and sends. */
@Tag("slow")
class PrivacyTest {
    /** A watch of release 0.2.0 that had read three of the service's segments. */
    private static final Path EARLIER = Path.of("testdata", "secrets-0.2.0");

    private static final MockBucket BUCKET = MockBucket.named("secrets");

    @TempDir
    Path folder;

    @TempDir
    Path out;

    @Test
    void aWatchKeepsThemOutOfTablesCheckpointsAlertsLogsAndPages() throws Exception {
        LeakyService.upload(BUCKET, LeakyService.SEGMENTS);
        StringBuffer alerts = new StringBuffer();
        HttpServer alertmanager = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        alertmanager.createContext("/", post -> {
            alerts.append(new String(post.getRequestBody().readAllBytes(), ISO_8859_1));
            post.sendResponseHeaders(200, -1);
            post.close();
        });
        alertmanager.start();
        StringWriter log = new StringWriter();
        Appender appender =
                WriterAppender.newBuilder().setName("privacy").setTarget(log).build();
        Logger root = (Logger) LogManager.getRootLogger();
        Level usual = root.getLevel();
        appender.start();
        root.addAppender(appender);
        Configurator.setRootLevel(Level.DEBUG);
        try (TestCluster cluster = new TestCluster();
                TestCluster.Job job = cluster.watch(
                        BUCKET.uri(),
                        out,
                        "pollwatch.alerts.max-age=36000d",
                        "pollwatch.decoder.fallback-telemetry=detailed",
                        "pollwatch.alerts.alertmanager-url=http://127.0.0.1:"
                                + alertmanager.getAddress().getPort())) {
            job.commitUntil(
                    "spans and findings are stored and posted",
                    () -> OutputDigest.count(out, Table.SEGMENTS) >= 4
                            && OutputDigest.count(out, Table.FINDINGS) > 0
                            && alerts.indexOf("/login") >= 0);
            assertThat(state(job)).contains("request-100", "request-538").doesNotContain(SECRET);
        } finally {
            Configurator.setRootLevel(usual);
            root.removeAppender(appender);
            alertmanager.stop(0);
        }

        assertThat(alerts.toString()).doesNotContain(SECRET);
        assertThat(log.toString()).contains("checkpoint").doesNotContain(SECRET);
        assertThat(tables(out))
                .contains("request-102", "/login?…", "https://…pay.example/charge")
                .doesNotContain(SECRET);
        assertThat(shown(out)).contains("request-").doesNotContain(SECRET);
    }

    @Test
    void everySummaryNamesTheKeysThatWereLeftOut() throws Exception {
        LeakyService.upload(BUCKET, LeakyService.SEGMENTS);

        for (CliRun run : List.of(
                CliRun.ok("backfill", BUCKET.uri(), "--out", out),
                CliRun.ok("analyze", BUCKET.uri()),
                CliRun.ok("report", out))) {
            assertThat(run.out() + run.err())
                    .containsIgnoringWhitespaces(
                            "Left out the attributes authorization, cookie, db.url, email, password, path, uri")
                    .doesNotContain(SECRET);
        }
        CliRun json = CliRun.ok("analyze", BUCKET.uri(), "--json", "--limit", "all");
        assertThat(json.out()).doesNotContain(SECRET);
        assertThat(json.json().at("/metadata/application.version").asText()).isEqualTo("1.2");
        assertThat(json.json().at("/coverage/attributes_left_out")).hasSize(7);
    }

    @Test
    void whatIsListedIsStoredAndShownAndAStarKeepsNoCredential() throws Exception {
        LeakyService.upload(BUCKET, LeakyService.SEGMENTS);

        CliRun.ok(
                "backfill",
                BUCKET.uri(),
                "--out",
                out,
                "-Dpollwatch.spans.keep-attributes=*, Cookie ,uri",
                "-Dpollwatch.spans.drop-attributes=ssn,request_id");

        JsonNode spans = CliRun.ok("report", out, "--json").json().at("/slowest_requests/0/spans");
        assertThat(spans.at("/0/attributes").fieldNames())
                .toIterable()
                .containsExactlyInAnyOrder("route", "path", "uri", "cookie", "email");
        assertThat(spans.at("/0/attributes/email").asText()).isEqualTo(EMAIL);
        assertThat(spans.at("/0/attributes/uri").asText()).endsWith(SECRET);
        assertThat(spans.at("/1/attributes").toString())
                .isEqualTo("{\"db.url\":\"opening postgres://…db/shop failed\"}");
        assertThat(tables(out)).doesNotContain("Bearer", "request-1");
    }

    @Test
    void whatAnEarlierReleaseStoredIsOnlyInSql() throws Exception {
        FileUtils.copyDirectory(EARLIER.resolve("output").toFile(), out.toFile());

        assertThat(tables(out)).contains("Bearer " + SECRET, "/login?access_token=" + SECRET);
        assertThat(shown(out))
                .contains("request-", "only sql shows: authorization, cookie, db.url, email, password, path, uri")
                .doesNotContain(SECRET);
        assertThat(CliRun.ok("report", out, "--route", "/login?…", "--json")
                        .json()
                        .at("/routes/0/requests")
                        .asLong())
                .isEqualTo(Long.parseLong(CliRun.rows(
                                out,
                                "SELECT sum(spans) FROM span_windows WHERE route LIKE '/login%' AND parent_name IS NULL")
                        .get(0)));
    }

    @Test
    void whatAnEarlierReleaseHeldInStateIsNeitherWrittenNorHeldAgain() throws Exception {
        FileUtils.copyDirectory(EARLIER.resolve("output").toFile(), out.toFile());
        assertThat(contentOf(EARLIER.resolve("savepoint"))).contains("Bearer " + SECRET);
        long before = secretRows(out);
        LeakyService.upload(BUCKET, LeakyService.SEGMENTS);

        try (TestCluster cluster = new TestCluster();
                TestCluster.Job job = cluster.watch(
                        BUCKET.uri(),
                        out,
                        "execution.state-recovery.path="
                                + EARLIER.resolve("savepoint").toUri())) {
            job.commitUntil(
                    "the next segments are stored",
                    () -> OutputDigest.count(out, Table.SEGMENTS) >= 4
                            && tables(out).contains("request-438"));
            assertThat(state(job)).contains("request-100").doesNotContain(SECRET);
        }

        assertThat(secretRows(out)).isEqualTo(before);
    }

    private String state(TestCluster.Job job) throws Exception {
        return contentOf(
                Locations.toLocal(Locations.resolve(job.savepoint(folder.toUri().toString()))));
    }

    private static String contentOf(Path savepoint) throws IOException {
        StringBuilder all = new StringBuilder();
        try (Stream<Path> files = Files.list(savepoint)) {
            for (Path file : files.toList()) {
                all.append(Files.readString(file, ISO_8859_1).replaceAll("[^ -~]+", "\n"));
            }
        }
        return all.toString();
    }

    private static long secretRows(Path out) {
        return tables(out).lines().filter(row -> row.contains(SECRET)).count();
    }

    /** Every row of every table, as it is stored. */
    private static String tables(Path out) {
        List<String> queries = Stream.of(Table.values())
                .map(table -> "SELECT r::varchar FROM raw_" + table.tableName() + " r")
                .toList();
        return String.join("\n", CliRun.rows(out, String.join(" UNION ALL ", queries)));
    }

    /** What every command but {@code sql} says, and every view of the site. */
    private String shown(Path out) throws Exception {
        Path page = folder.resolve("page.html");
        List<String> all = new ArrayList<>();
        for (CliRun run : List.of(
                CliRun.ok("report", out),
                CliRun.ok("report", out, "--json"),
                CliRun.ok("report", out, "--html", page),
                CliRun.ok("profile", out, "--source", "alloc"),
                CliRun.of(
                        "compare",
                        out,
                        "--before",
                        "application.version=1.0",
                        "--after",
                        "application.version=1.1",
                        "--json"),
                CliRun.of("compare", out, "--before", "database=a", "--after", "deploy.api_key=b"))) {
            all.add(run.out() + run.err());
        }
        all.add(Files.readString(page));
        List<String> views = new ArrayList<>(List.of(
                "report",
                "fleet",
                "routes",
                "charts",
                "hosts",
                "locations",
                "code",
                "code?graph=blocked",
                "releases",
                "route?route=/login%3F%E2%80%A6",
                "requests?route=/login%3F%E2%80%A6"));
        CliRun.ok("report", out, "--json")
                .json()
                .get("incidents")
                .forEach(one -> views.add("incident?incident=" + one.get("id").asText()));
        try (Served site = Served.start(out)) {
            for (String view : views) {
                HttpResponse<String> answer = site.get("/api/" + view);
                assertThat(answer.statusCode()).as(view + answer.body()).isEqualTo(200);
                all.add(answer.body());
            }
        }
        return String.join("\n", all);
    }
}
