package dev.pollwatch.job.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pollwatch.base.text.Json;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.verdict.Sums;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.query.SyntheticOutput;
import dev.pollwatch.store.table.FindingRow;
import dev.pollwatch.store.table.Partition;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AlertQueueTest {
    private static final Partition SHOP = new Partition("shop", 0);

    private Instant now = Instant.parse("2026-01-05T10:00:00Z");
    private int dropped;
    private Rotations rotations = new Rotations(Duration.ZERO);
    private AlertQueue queue = newQueue();

    static Sums.Segments fiveMinutesOf(ProcessId id) {
        return new Sums.Segments(
                id.service(),
                id.host(),
                id.bootId(),
                1,
                "ok",
                null,
                null,
                1L,
                null,
                0L,
                Duration.ofMinutes(5).toNanos(),
                Duration.ofMinutes(5).toNanos(),
                Map.of(),
                null);
    }

    static Finding finding(String host, String severity, long worst, String function) {
        Row row = new Row(Table.FINDINGS, SHOP)
                .set("host", host)
                .set("boot_id", "b")
                .set("finding_id", "f" + worst)
                .set("kind", "long_poll")
                .set("subject", "src/a.rs:1:1")
                .set("spawn_loc", "src/a.rs:1:1")
                .set("severity", severity)
                .set("worst", worst)
                .set("function", function)
                .set("message", "took " + worst);
        return SyntheticOutput.whole(row).as(FindingRow.class).finding();
    }

    @Test
    void theWorstOfTheFindingsThatWaitIsPosted() throws IOException {
        queue.raise(finding("a", "warning", 1, "f"));
        queue.raise(finding("a", "critical", 9, "f"));
        queue.raise(finding("a", "critical", 5, "f"));
        queue.raise(finding("a", "warning", 2, "f"));

        JsonNode alert = deliverOne(0);
        assertThat(alert.at("/labels/severity").asText()).isEqualTo("critical");
        assertThat(alert.at("/annotations/summary").asText()).isEqualTo("took 9");
    }

    @Test
    void anAlertThatAnEarlierReleaseQueuedIsPostedWithoutItsQuery() throws IOException {
        queue.raise(FindingRow.of(finding("a", "critical", 9, "f"))
                .set("route", "/a?token=x")
                .set("message", "slow in /a?token=x")
                .as(FindingRow.class)
                .finding());
        restart();

        assertThat(deliverOne(0).toString()).contains("slow in /a?…").doesNotContain("token");
    }

    @Test
    void labelsStayWhileAProblemLastsAlsoThroughARestart() throws IOException {
        queue.raise(finding("a", "critical", 9, "first"));
        JsonNode labels = deliverOne(0).get("labels");
        JsonNode last = null;
        for (int minute = 0; minute < 6; minute++) {
            pass(Duration.ofMinutes(1));
            restart();
            queue.raise(finding("a", "critical", 5, "second"));
            last = deliverOne(0);
            assertThat(last.get("labels")).isEqualTo(labels);
        }
        assertThat(labels.get("function").asText()).isEqualTo("first");
        assertThat(last.at("/annotations/function").asText()).isEqualTo("second");
    }

    @Test
    void aMilderFindingAlertsOnlyOnceTheGraverAlertHasEnded() throws IOException {
        queue.raise(finding("a", "critical", 9, "f"));
        deliverOne(0);
        pass(Duration.ofMinutes(4));
        queue.raise(finding("a", "warning", 1, "f"));
        assertThat(queue.next(0)).isEmpty();
        pass(Duration.ofMinutes(1));
        queue.raise(finding("a", "warning", 1, "f"));
        assertThat(deliverOne(0).at("/labels/severity").asText()).isEqualTo("warning");
    }

    @Test
    void anAlertStillFiresAfterAnOutageAndARestartButNotAgainOnAPeerThatComesBackLater() throws IOException {
        queue.raise(finding("a", "critical", 9, "f"));
        pass(Duration.ofHours(1));
        restart();

        assertThat(deliverOne(0).get("endsAt").asText()).isEqualTo("2026-01-05T11:05:00Z");
        pass(Duration.ofMinutes(4));
        assertThat(queue.next(1)).singleElement().matches(post -> post.endsMs() == now.toEpochMilli() + 60_000);
        pass(Duration.ofMinutes(1));
        assertThat(queue.next(1)).isEmpty();
        assertThat(dropped).isZero();
    }

    @Test
    void aFindingThatComesDuringAPostIsPostedNext() throws IOException {
        queue.raise(finding("a", "critical", 5, "f"));
        List<AlertQueue.Post> underWay = queue.next(0);
        queue.raise(finding("a", "critical", 9, "f"));
        queue.delivered(0, underWay);

        assertThat(deliverOne(0).at("/annotations/summary").asText()).isEqualTo("took 9");
    }

    @Test
    void anAlertOutlastsItsProcesssRotation() throws IOException {
        queue.raise(finding("a", "critical", 9, "f"));
        deliverOne(0);
        Sums.Segments segment = fiveMinutesOf(new ProcessId("shop", "a", "b"));
        assertThat(rotations.learn(segment)).isTrue();
        queue.extend(segment.process());
        restart();

        assertThat(deliverOne(0).get("endsAt").asText()).isEqualTo("2026-01-05T10:15:00Z");
    }

    @Test
    void theDumpOfALongWaitDoesNotLengthenTheRotation() {
        Row segment = new Row(Table.SEGMENTS, SHOP)
                .set("start_ns", 0L)
                .set("opened_mono_ns", 500_000_000_000L)
                .set("clock_offset_ns", 40_000_000_000L)
                .set("end_ns", 600_000_000_000L);

        assertThat(rotations.learn(SyntheticOutput.whole(segment).as(Sums.Segments.class)))
                .isFalse();
    }

    @Test
    void aFloodPushesOutNoCriticalAlertAndNothingWaitsForEver() {
        queue.raise(finding("a", "critical", 9, "f"));
        for (int host = 0; host < AlertQueue.MOST_ALERTS + 4; host++) {
            queue.raise(finding("web-" + host, "warning", 1, "f"));
        }
        assertThat(dropped).isEqualTo(5);
        assertThat(queue.next(0).get(0).entry().alert.worst().process().host()).isEqualTo("a");

        pass(Duration.ofDays(1));
        assertThat(queue.next(0)).isEmpty();
        assertThat(dropped).isEqualTo(5 + AlertQueue.MOST_ALERTS);
    }

    @Test
    void aRoutesOutageOnAllHostsIsOneAlertThatNamesSome() throws IOException {
        for (int host = 0; host < 2000; host++) {
            queue.raise(FindingRow.of(finding("web-" + host, "critical", host, null))
                    .set("kind", "route_failing")
                    .set("subject", "GET /pay")
                    .set("route", "/pay")
                    .set("method", "GET")
                    .set("onset_ns", 0L)
                    .as(FindingRow.class)
                    .finding());
        }
        restart();
        JsonNode alert = deliverOne(0);

        assertThat(alert.get("labels").toString())
                .contains("\"PollwatchRouteFailing\"", "\"route\":\"/pay\"", "\"method\":\"GET\"")
                .doesNotContain("web-", "boot_id");
        assertThat(alert.at("/annotations/hosts").asText())
                .startsWith("web-0, web-1, ")
                .endsWith(", …");
    }

    private AlertQueue newQueue() {
        return new AlertQueue(2, rotations, () -> now.toEpochMilli(), () -> dropped++);
    }

    private void pass(Duration time) {
        now = now.plus(time);
    }

    private void restart() {
        WireReader stored = new WireReader(WireWriter.encode(out -> {
            rotations.write(out);
            queue.write(out);
        }));
        rotations = new Rotations(Duration.ZERO);
        rotations.restore(stored);
        queue = newQueue();
        queue.restore(stored);
        stored.finish();
    }

    private JsonNode deliverOne(int peer) throws IOException {
        List<AlertQueue.Post> posts = queue.next(peer);
        assertThat(posts).hasSize(1);
        queue.delivered(peer, posts);
        return new ObjectMapper()
                .readTree(Json.text(json ->
                        posts.get(0).entry().alert.write(json, posts.get(0).endsMs(), null)));
    }
}
