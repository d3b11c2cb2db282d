package dev.pollwatch.app.serve;

import static dev.pollwatch.query.SyntheticOutput.MS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pollwatch.base.io.Locations;
import dev.pollwatch.base.io.Parallel;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.job.run.LastCommit;
import dev.pollwatch.job.run.Stamp;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.Recorded;
import dev.pollwatch.query.SyntheticOutput;
import dev.pollwatch.query.page.PageFiles;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.RemoteDisk;
import java.io.IOException;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class SiteTest {
    private static Served site;

    @TempDir
    Path folder;

    @BeforeAll
    static void start() throws Exception {
        site = Served.start(Recorded.fleet(), "--site-url", "https://ops.example.com/tools/pollwatch");
    }

    @AfterAll
    static void stop() throws InterruptedException {
        site.close();
    }

    @Test
    void theReportIsWhatTheCommandPrints() throws Exception {
        assertThat(site.get("api/report").body())
                .isEqualTo(CliRun.ok("report", Recorded.fleet(), "--json").out());
        assertThat(site.get("api/report?service=shop&host=web-2&host=web-3&route=%2Fa&from=2020-01-01&to=now")
                        .body())
                .contains("load_tax_table")
                .isEqualTo(CliRun.ok(
                                "report",
                                Recorded.fleet(),
                                "--json",
                                "--service=shop",
                                "--host=web-2",
                                "--host=web-3",
                                "--route=/a",
                                "--from=2020-01-01",
                                "--to=now")
                        .out());
        assertThat(site.err().toString()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "report?from=yesterday, from",
        "report?to=9999-01-01, to",
        "report?from=-1h&to=-2h, from",
        "report?from=-1h&from=-2h, from",
        "report?hosts=web-1, hosts",
        "report?host=%zz, host",
        "head?last=forever, last",
        "head?last=1h&to=now, last",
        "incident, incident",
        "hosts?page=0, page",
        "code?graph=x, graph",
        "requests?route=/a&pick=1, pick",
        "incident?incident=web-4, incident",
        "compare?before=host=web-1, after",
        "compare?before=web-1&after=host=web-2, before"
    })
    void aBadParameterIsNamed(String query, String name) throws IOException {
        assertThat(site.raw("GET /api/" + query, "localhost"))
                .startsWith("HTTP/1.1 400")
                .contains("parameter '" + name + "'");
    }

    @Test
    void aNameWithQuotesIsOnlyAName() throws Exception {
        JsonNode head = new ObjectMapper()
                .readTree(site.get("api/head?host=x')%20OR%20true--&service=..%2Fshop")
                        .body());
        assertThat(head.at("/assessment/verdict/headline").asText()).isEqualTo("no data in this scope");
        assertThat(head.get("warnings").valueStream().map(JsonNode::asText))
                .containsExactly(
                        "--service ../shop matches nothing in this scope.",
                        "--host x') OR true-- matches nothing in this scope.");
    }

    @Test
    void itAnswersOnlyToItsOwnNamesAndOnlyWithItsOwnFiles() throws IOException {
        assertThat(site.raw("GET /", "localhost:1234"))
                .startsWith("HTTP/1.1 200")
                .contains("Content-Security-Policy: default-src 'none'; script-src 'self' " + PageFiles.INLINE_SCRIPT
                        + "; style-src 'self'")
                .doesNotContain("unsafe");
        assertThat(site.raw("GET /api/status", "other.example.com"))
                .startsWith("HTTP/1.1 421")
                .doesNotContain("shop");
        assertThat(site.raw("POST /api/report", "localhost")).startsWith("HTTP/1.1 405");
        assertThat(site.raw("GET /page.html", "localhost")).startsWith("HTTP/1.1 404");
        assertThat(site.raw("GET /api/sql", "localhost")).startsWith("HTTP/1.1 404");
    }

    @Test
    void aProxyMayKeepThePrefixOrTakeItOff() throws IOException {
        assertThat(site.raw("GET /tools/pollwatch/api/status", "OPS.example.com"))
                .contains("[\"shop\"]");
        assertThat(site.raw("GET /api/status", "ops.example.com")).contains("[\"shop\"]");
        assertThat(site.raw("GET /tools/pollwatch", "ops.example.com"))
                .startsWith("HTTP/1.1 302")
                .contains("Location: /tools/pollwatch/");
    }

    @Test
    void theKubernetesExampleAnswersWhereItsAlertsLink() throws Exception {
        String[] flags = Files.readAllLines(Path.of("jobs/site.yaml")).stream()
                .map(String::strip)
                .filter(line -> line.startsWith("- --") && !line.contains("--listen"))
                .map(line -> line.substring(2))
                .toArray(String[]::new);
        try (Served served = Served.start(Recorded.fleet(), flags)) {
            assertThat(served.raw("GET /pollwatch/", "ops.example.com")).startsWith("HTTP/1.1 200");
        }
        assertThat(Path.of("jobs/flink-deployment.yaml")).content().contains(flags[0]);
    }

    @Test
    void aRemoteOutputIsServedAgainAfterAnOutage() throws Exception {
        try (Served served = Served.start(RemoteDisk.uri(Recorded.fleet()), "--cache", folder.toString())) {
            RemoteDisk.onRequest = request -> {
                throw new IOException("connection refused");
            };
            try {
                assertThat(served.raw("GET /api/head", "localhost"))
                        .startsWith("HTTP/1.1 503")
                        .contains("connection refused");
            } finally {
                RemoteDisk.onRequest = request -> {};
            }
            assertThat(served.get("api/head").body()).contains("wait_for_lock");
            assertThat(served.get("api/head?host=web-2").body()).contains("load_tax_table");
        }
    }

    @Test
    void badFlagsAreRefusedAndAnyAddressButLoopbackGetsAWarning() {
        assertThat(CliRun.refused("serve", folder, "--listen", "8080")).contains("--listen 8080");
        assertThat(CliRun.refused("serve", folder, "--time-limit", "60")).contains("such as 30s");
        assertThat(CliRun.refused("serve", folder, "--time-limit", "0s")).contains("such as 30s");
        assertThat(CliRun.refused("serve", folder, "--site-url", "javascript:1"))
                .contains("--site-url");
        assertThat(CliRun.refused("serve", folder, "--listen", site.address().getAuthority()))
                .contains("cannot listen");
        assertThat(new Site.Settings(new InetSocketAddress(8080), List.of(), Duration.ZERO, null).warning())
                .hasValueSatisfying(warning -> assertThat(warning).contains("no login"));
    }

    @Test
    void theLastHourEndsWithTheNewestDataAndAQuietServiceIsListed() throws Exception {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            out.add(out.process("old", "a", "boot").segment(0, 1));
            out.add(out.process("a").segment(0, 1));
            out.add(out.process("a").longPoll(0, "x", 20 * MS));
            out.add(out.process("a").segment(1000, 1));
            out.add(out.process("a").polls(1000, "x", Map.of(MS, 7L), Map.of(MS, 7L)));
            out.add(out.process("a").segment(900, 1));
            out.add(out.process("gone").segment(900, 1));
            out.add(out.process("wrong-clock")
                    .row(Table.SEGMENTS, 1000)
                    .set("status", "ok")
                    .set("start_ns", Long.MAX_VALUE - 1)
                    .set("end_ns", Long.MAX_VALUE - 1));
        }
        try (Served served = Served.start(folder)) {
            JsonNode fleet = new ObjectMapper()
                    .readTree(served.get("api/fleet?last=1h").body())
                    .get("services");
            assertThat(fleet.valueStream()
                            .map(one -> one.get("service").asText() + " "
                                    + one.at("/standing/level").asText()))
                    .containsExactly("old dark", "shop warning");
            assertThat(fleet.at("/1/attention").findValuesAsText("host")).containsExactly("gone");
            JsonNode day =
                    new ObjectMapper().readTree(served.get("api/fleet?last=1d").body());
            assertThat(day.at("/services/1/ended_count").asInt()).isEqualTo(1);
            assertThat(day.at("/services/1/open")).isEmpty();
        }
    }

    @Test
    void underAWatchThatStoresNothingMoreItsOnlyServiceHasGoneDark() throws Exception {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            out.add(out.process("a").segment(0, 1));
        }
        OutputFolder out = new OutputFolder(folder.toString());
        out.write("run", "unfinished 0\nid\nwatch traces");
        new LastCommit(new Stamp("id", 1), "job", 0).write(out);
        try (Served served = Served.start(folder)) {
            assertThat(served.get("api/fleet?last=1h").body())
                    .as("it is catching up")
                    .doesNotContain("gone dark");
        }
        Files.setLastModifiedTime(
                Locations.toLocal(out.files(Table.SEGMENTS).get(0).getPath()),
                FileTime.from(Instant.now().minusSeconds(300)));
        try (Served served = Served.start(folder)) {
            assertThat(served.get("api/fleet?last=1h").body()).contains("gone dark");
        }
    }

    @Test
    void aRetiredServiceIsInTheFleetOfItsOwnTimeOnly() throws Exception {
        try (SyntheticOutput out = new SyntheticOutput(folder)) {
            out.add(out.process("retired", "a", "boot").segment(0, 1));
            out.add(out.process("a").segment(30 * 8640, 1));
        }
        try (Served served = Served.start(folder)) {
            assertThat(served.get("api/fleet?last=1h").body()).contains("shop").doesNotContain("\"retired");
            assertThat(served.get("api/fleet?from=2026-01-05T10:00&to=2026-01-05T11:00")
                            .body())
                    .contains("\"retired");
        }
    }

    @Test
    void aQuerysSecondDatabaseHasItsMemoryLimitToo() throws Exception {
        record Setting(String value) {}
        String sql = "SELECT current_setting('memory_limit') AS value";
        new SyntheticOutput(folder).close();
        try (Database database = Database.open(new OutputFolder(folder.toString()), Scope.ALL, folder)) {
            database.limitMemory("123MiB");
            try (Database other = database.reopen(Scope.ALL)) {
                assertThat(other.one(Setting.class, sql).value()).isEqualTo("123.0 MiB");
            }
        }
    }

    @Test
    void hugeQueriesAreCutOffTheQueueIsBoundedAndVerdictsPassThem() throws Exception {
        new SyntheticOutput(folder).close();
        Site.Opener opener = scope -> Database.open(new OutputFolder(folder.toString()), scope, folder);
        Semaphore proceed = new Semaphore(0);
        try (Queries queries = new Queries(opener, Duration.ofMillis(200))) {
            List<CompletableFuture<Body>> waiting = new ArrayList<>();
            for (int i = 0; i < Queries.THREADS_PER_LANE + Queries.MOST_WAITING; i++) {
                waiting.add(queries.answer(i, Queries.Lane.DETAILS, ignored -> {
                    proceed.acquireUninterruptibly();
                    return "1";
                }));
            }
            assertThatThrownBy(() -> queries.answer("one more", Queries.Lane.DETAILS, ignored -> "2"))
                    .hasMessageContaining("Too many");
            CompletableFuture<Body> same = queries.answer(0, Queries.Lane.DETAILS, ignored -> "3");

            Body endless = queries.answer("endless", Queries.Lane.VERDICTS, databases -> {
                        try (Database database = databases.open(Scope.ALL);
                                Database other = database.reopen(Scope.ALL)) {
                            other.execute("SELECT sum(hash(range)) FROM range(1000000000000000)");
                            return "4";
                        }
                    })
                    .get(1, TimeUnit.MINUTES);
            assertThat(endless.status()).isEqualTo(504);
            Body download = queries.answer(
                            "download",
                            Queries.Lane.VERDICTS,
                            ignored -> Parallel.map(
                                            List.of(1, 2), file -> new PipedInputStream(new PipedOutputStream()).read())
                                    .toString())
                    .get(1, TimeUnit.MINUTES);
            assertThat(download.status()).isEqualTo(504);

            proceed.release(waiting.size());
            assertThat(same.get().bytes()).asString().isEqualTo("1");
            assertThat(waiting).allMatch(answer -> answer.join().status() == 200);
        }
    }
}
