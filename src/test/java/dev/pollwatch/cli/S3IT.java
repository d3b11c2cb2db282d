package dev.pollwatch.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pollwatch.base.io.FileTree;
import dev.pollwatch.base.io.Locations;
import dev.pollwatch.job.run.RunRecord;
import dev.pollwatch.query.SyntheticFleet;
import dev.pollwatch.query.SyntheticOutput;
import dev.pollwatch.store.output.OutputFolder;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.Await;
import dev.pollwatch.support.Browser;
import dev.pollwatch.support.Launched;
import dev.pollwatch.support.Loopback;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.Programs;
import dev.pollwatch.support.SeaweedS3;
import dev.pollwatch.support.TestCluster;
import dev.pollwatch.support.ToyHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class S3IT {
    /** More than one page of a listing, in one minute's folder. */
    private static final int HOSTS = 1010;

    private static final int HOSTS_THAT_GO_ON = 20;
    private static final String OFTEN = "-Dexecution.checkpointing.interval=2s";

    private static SeaweedS3 s3;

    private final long bootMs = System.currentTimeMillis() - 180_000;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        s3 = new SeaweedS3(folder);
    }

    @AfterAll
    static void stop() throws IOException {
        if (s3 != null) {
            s3.close();
        }
    }

    @Test
    void backfillAndWatchLoseNothingWhileTheServerIsDown(@TempDir Path local) throws Exception {
        upload("traces", HOSTS, 0, local.resolve("in"));
        AtomicInteger listed = new AtomicInteger();
        assertThat(FileTree.walkFlat(Locations.resolve("s3://fleet/traces"), file -> listed.incrementAndGet() > 0))
                .as("the plugin lists a prefix flat")
                .isTrue();
        assertThat(listed).hasValue(HOSTS);

        try (Launched watch = command(
                        "watch",
                        "s3://fleet/traces",
                        "--out=s3://fleet/watched",
                        OFTEN,
                        "--detail=all",
                        "-Dpollwatch.watch.flush-after=5s");
                Launched backfill = command(
                        "backfill",
                        "s3://fleet/traces",
                        "--out=s3://fleet/backfilled",
                        OFTEN,
                        "--to=" + Instant.ofEpochMilli(bootMs + 30_000))) {
            backfill.await("it has a checkpoint", () -> hasCheckpoint("s3://fleet/backfilled"));
            s3.stop();
            Thread.sleep(5000);
            assertThat(backfill.isAlive()).as("the outage came in the middle").isTrue();
            s3.start();
            upload("traces", HOSTS_THAT_GO_ON, 1, local.resolve("in"));

            assertThat(backfill.succeed()).contains("1,010 ok");
            int segments = HOSTS + HOSTS_THAT_GO_ON;
            watch.await(
                    "every segment has its row",
                    () -> OutputDigest.count("s3://fleet/watched", Table.SEGMENTS) >= segments);
            try (TestCluster cluster = new TestCluster()) {
                cluster.backfill(
                                local.resolve("in"),
                                local.resolve("first"),
                                "pollwatch.to=" + Instant.ofEpochMilli(bootMs + 30_000))
                        .finish();
                cluster.backfill(local.resolve("in"), local.resolve("all")).finish();
            }
            assertThat(OutputDigest.of("s3://fleet/backfilled")).isEqualTo(OutputDigest.of(local.resolve("first")));
            Map<String, String> clean = OutputDigest.whileWatching(local.resolve("all"));
            watch.await(
                    "its tables are those of a clean run",
                    () -> OutputDigest.whileWatching("s3://fleet/watched").equals(clean));
        }
    }

    @Test
    void anOlderSavepointRestoresAfterLaterCommitsAndASecondWriterIsRefused(@TempDir Path local) throws Exception {
        upload("few", 2, 0, local);
        int port = Programs.freePorts(1)[0];
        String out = "s3://fleet/rewound";
        List<String> watch = List.of(
                "watch", "s3://fleet/few", "--out", out, OFTEN, "--detail=all", "-Dpollwatch.watch.flush-after=1s");
        String savepoint;
        try (Launched first = command(watch, "-Drest.bind-port=" + port)) {
            first.await("two segments have rows", () -> OutputDigest.count(out, Table.SEGMENTS) == 2);
            savepoint = savepoint(port);
            upload("few", 2, 1, local);
            try (Launched second = command(watch)) {
                assertThat(second.exitCode()).isEqualTo(ExitCode.USAGE);
                assertThat(second.err()).contains("another pollwatch is writing there");
            }
            first.await("four segments have rows", () -> OutputDigest.count(out, Table.SEGMENTS) == 4);
            first.interrupt();
        }
        upload("few", 2, 2, local);
        try (Launched restored = command(watch, "-Dexecution.state-recovery.path=" + savepoint)) {
            restored.await("six segments have rows", () -> OutputDigest.count(out, Table.SEGMENTS) >= 6);
            restored.interrupt();
        }
        assertThat(OutputDigest.count(out, Table.SEGMENTS)).isEqualTo(6);
        assertThat(OutputDigest.count(out, Table.POLLS)).isEqualTo(6 * ToyHost.POLLS_PER_SEGMENT);
    }

    @Test
    void noSumFallsBesideAWatch(@TempDir Path local) throws Exception {
        new ReaderBesideWatch(local, "s3://fleet/beside").run(s3.arguments());
    }

    @Test
    void compactMergesAnHourInABucket(@TempDir Path local) throws Exception {
        for (String host : List.of("a", "b", "c")) {
            try (SyntheticOutput out = new SyntheticOutput(local)) {
                out.add(out.process(host).worker(0, 0, 10));
            }
        }
        try (Stream<Path> files = Files.walk(local)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                s3.put("merged/" + local.relativize(file), Files.readAllBytes(file));
            }
        }
        try (Launched compact = command("compact", "s3://fleet/merged")) {
            assertThat(compact.succeed()).contains("merged 3 files");
        }
        List<String> left = new ArrayList<>();
        FileTree.walk(
                Locations.resolve("s3://fleet/merged/worker_windows"),
                file -> left.add(file.getPath().getName()));
        assertThat(left)
                .satisfiesExactlyInAnyOrder(
                        name -> assertThat(name).startsWith("sorted-"),
                        name -> assertThat(name).startsWith("_host_workers.").endsWith(".sums"));
        assertThat(OutputDigest.of("s3://fleet/merged")).isEqualTo(OutputDigest.of(local));
    }

    @Test
    void wrongKeysAndAMissingBucketGetOneLine(@TempDir Path out) throws Exception {
        try (Launched denied = command("backfill", "s3://fleet/traces", "--out", out, "-Ds3.secret-key=wrong");
                Launched noInput = command("watch", "s3://absent/traces", "--out", out);
                Launched noOutput = command("backfill", "testdata/fleet", "--out", "s3://absent/out")) {
            assertThat(List.of(denied.exitCode(), noInput.exitCode(), noOutput.exitCode()))
                    .containsOnly(ExitCode.USAGE);
            assertThat(denied.err()).hasLineCount(1).contains("s3://fleet/traces: access denied; check s3.access-key");
            assertThat(noInput.err()).hasLineCount(1).contains("s3://absent/traces: the bucket does not exist");
            assertThat(noOutput.err().lines()).last().asString().contains("s3://absent/out: the bucket does not exist");
        }
    }

    private static String savepoint(int port) throws Exception {
        ObjectMapper json = new ObjectMapper();
        String requests = "/jobs/"
                + json.readTree(Loopback.get(port, "/jobs")).at("/jobs/0/id").asText()
                + "/savepoints";
        String request = json.readTree(Loopback.send(
                        port,
                        "POST",
                        requests,
                        json.writeValueAsBytes(Map.of("target-directory", "s3://fleet/savepoints"))))
                .get("request-id")
                .asText();
        Await.until(
                "the savepoint is complete",
                () -> Loopback.get(port, requests + "/" + request).contains("COMPLETED"));
        return json.readTree(Loopback.get(port, requests + "/" + request))
                .at("/operation/location")
                .asText();
    }

    private static boolean hasCheckpoint(String location) throws IOException {
        OutputFolder out = new OutputFolder(location);
        RunRecord run = RunRecord.read(out);
        return run != null && run.latestCheckpoint(out) != null;
    }

    private void upload(String prefix, int hosts, int index, Path localCopy) throws Exception {
        for (int number = 0; number < hosts; number++) {
            ToyHost host = ToyHost.of("web-" + number, bootMs);
            s3.put(prefix + "/" + host.key(index), Files.readAllBytes(host.write(localCopy, index, bootMs)));
        }
    }

    private static Launched command(Object... arguments) throws IOException {
        List<String> command = Launched.java(Main.class, arguments);
        // After the command's name and before its own options, which win.
        command.addAll(command.indexOf(Main.class.getName()) + 2, s3.arguments());
        return new Launched(command);
    }

    @Test
    void theSiteLeadsFromTheFleetToASlowReleaseInABucket(@TempDir Path local) throws Exception {
        SyntheticFleet.write(local.resolve("out"), 30, 2);
        try (Stream<Path> files = Files.walk(local.resolve("out"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                s3.put("site/" + local.resolve("out").relativize(file), Files.readAllBytes(file));
            }
        }
        try (Launched site = command(
                        "serve", "s3://fleet/site", "--listen=127.0.0.1:0", "--cache=" + local.resolve("cache"));
                Browser browser = new Browser()) {
            site.await("it listens", () -> site.out().endsWith("/\n"));
            browser.open(StringUtils.substringAfterLast(site.out().strip(), " "), 1400);
            browser.click("#open .whole-row", "Long polls");
            assertThat(browser.text("#incident")).contains("load_rates", "web-0013");
            browser.click("nav a", "Routes");
            browser.click("#routes td a", "/checkout");
            assertThat(browser.text("#requests")).containsSubsequence("What sets them apart", "1.1.0", "web-0013");
            assertThat(browser.log()).isEmpty();
        }
    }
}
