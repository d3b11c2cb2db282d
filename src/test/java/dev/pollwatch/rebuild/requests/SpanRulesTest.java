package dev.pollwatch.rebuild.requests;

import static dev.pollwatch.support.Results.boot;
import static dev.pollwatch.support.Results.count;
import static dev.pollwatch.support.SpanEvents.close;
import static dev.pollwatch.support.SpanEvents.enter;
import static dev.pollwatch.support.SpanEvents.exit;
import static dev.pollwatch.support.SpanEvents.metrique;
import static dev.pollwatch.support.SpanEvents.whole;
import static dev.pollwatch.support.TraceWriter.field;
import static dev.pollwatch.support.TraceWriter.varint;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.base.config.Detail;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Duck;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import dev.pollwatch.trace.FieldType;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The sorts of span that the recordings lack, and what becomes of bad ones. */
@Tag("slow")
class SpanRulesTest {
    private static final long S = 1_000_000_000L;
    private static final long T = 100 * S;
    private static final String AT = "src/main.rs:1:1";

    private final TraceWriter trace = TraceWriter.opened(T);

    @TempDir
    private Path folder;

    @Test
    void dial9sOwnSpanStaysEnteredAndBringsItsActiveTime() throws IOException {
        long id = 1L << 63 | 5;
        trace.start(T + 10, 0, 7, AT)
                .event(
                        "SpanEnter:dial9_utils::adhoc_9:src/db.rs:3",
                        T + 20,
                        varint("dial9.tokio.task_id", 7),
                        varint("span_id", id),
                        field("span_name", FieldType.POOLED_STRING, "load"),
                        field("location", FieldType.POOLED_STRING, "src/db.rs:3"),
                        field("shard", FieldType.I64, -4))
                .end(T + 30, 0)
                .wake(T + 90, 0, 7)
                .start(T + 100, 0, 7, AT);
        whole(trace, T + 101, T + 102, 7, 1, "parse");
        trace.event(
                "SpanExit:dial9_utils::adhoc_9:src/db.rs:3",
                T + 110,
                varint("dial9.tokio.task_id", 7),
                varint("span_id", id),
                field("span_name", FieldType.POOLED_STRING, "load"),
                varint("active_ns", 17),
                field("completed", FieldType.BOOL, 1),
                field("shard", FieldType.I64, -3));
        close(trace, T + 110, id);

        LocalRun run = readKeeping(trace.end(T + 120, 0), "location", "shard", "completed");

        assertThat(run.spans)
                .extracting(
                        Span::name, Span::parentName, Span::runningNs, Span::delayNs, Span::waitingNs, Span::activeNs)
                .containsExactly(tuple("parse", "load", 1L, 0L, 0L, 1L), tuple("load", null, 20L, 10L, 60L, 17L));
        assertThat(attributes(run.spans.get(1)))
                .isEqualTo(Map.of("location", "src/db.rs:3", "shard", "-3", "completed", "true"));
    }

    @Test
    void aSingleEventMayGiveItsStartInAnotherUnitAndOnlyItsThread() throws IOException {
        trace.annotate("Job", 0, "dial9.role", "span.start")
                .annotate("Job", 0, "unit", "us")
                .annotate("Job", 1, "dial9.role", "thread_id")
                .unpark(T + 1, 0, 42, 0, null)
                .start(T + 1000, 0, 7, AT)
                .event(
                        "Job",
                        T + 5000,
                        varint("began", (T + 2000) / 1000),
                        varint("tid", 42),
                        field("rows", FieldType.F64, 1.5))
                .event(
                        "Job",
                        T + 5000,
                        varint("began", (T + 6000) / 1000),
                        varint("tid", 42),
                        field("rows", FieldType.F64, 0.0))
                .end(T + 6000, 0);

        LocalRun run = readKeeping(trace, "rows");

        assertThat(run.spans)
                .extracting(
                        span -> span.label().callsite().kind(),
                        Span::name,
                        Span::taskId,
                        Span::runningNs,
                        SpanRulesTest::attributes)
                .containsExactly(tuple("single-event", "Job", 7L, 3000L, Map.of("rows", "1.5")));
        assertThat(count(run, Anomaly.UNREADABLE_EVENTS)).isOne();
    }

    @Test
    void aSingleEventThatReachesBehindTheFrontierFindsItsTasksPolls() throws IOException {
        metrique(trace, T + 1, T + 2, 8, "Earlier");
        trace.poll(T + S, T + S + 100, 0, 7, AT)
                .poll(T + 20 * S, T + 20 * S + 1, 0, 9, AT)
                .seal(T + 20 * S + 2, true);
        TraceWriter next =
                TraceWriter.opened(T + 20 * S + 2).wake(T + 21 * S - 30, 0, 7).start(T + 21 * S, 0, 7, AT);
        metrique(next, T + S + 60, T + 21 * S + 5, 7, "Slow");

        assertThat(read(trace, next.end(T + 21 * S + 10, 0)).spans)
                .extracting(Span::route, Span::runningNs, Span::delayNs, Span::unknownNs)
                .contains(tuple("Slow", 45L, 30L, 0L));
    }

    @Test
    void aSampleHasTheRouteThatItsSpanRecordsLaterInThePoll() throws IOException {
        trace.unpark(T + 1, 0, 42, 0, null).start(T + 10, 0, 7, AT).sample(T + 15, 42, true, "hyper::parse");
        enter(trace, T + 20, 7, 1, 0, "request", "operation", "fallback", "HTTP.Route", null);
        trace.sample(T + 25, 42, true, "shop::handle").seal(T + 10 * S, true);
        TraceWriter next = TraceWriter.opened(T + 10 * S);
        exit(next, T + 11 * S, 7, 1, "request", "operation", "fallback", "HTTP.Route", "/cart");
        close(next, T + 11 * S, 1);
        whole(next, T + 12 * S, T + 13 * S, 7, 2, "cleanup");

        LocalRun run =
                read(trace, next.sample(T + 12 * S + 1, 42, true, "shop::clean").end(T + 14 * S, 0));

        assertThat(run.spans).extracting(Span::route).containsExactly("/cart", null);
        assertThat(run.samples).extracting(LocalRun.Sample::route).containsExactly(null, "/cart", "cleanup");
    }

    @Test
    void unbalancedEventsAreCountedAndLoseNothingElse() throws IOException {
        exit(trace, T + 1, 7, 1, "a");
        close(trace, T + 2, 1);
        enter(trace, T + 3, 7, 2, 0, "never_exited");
        close(trace, T + 4, 2);
        enter(trace, T + 5, 7, 3, 0, "close_lost");
        whole(trace, T + 6, T + 7, 7, 3, "same_id");
        whole(trace, T + 8, T + 9, 7, 3, "same_id");
        enter(trace, T + 10, 7, 4, 0, "never_closed");

        LocalRun run = read(trace);

        assertThat(run.spans)
                .extracting(Span::name, Span::parentName, Span::activeNs, Span::unknownNs)
                .containsExactly(
                        tuple("never_exited", null, 0L, 1L),
                        tuple("same_id", null, 1L, 0L),
                        tuple("same_id", null, 1L, 0L));
        assertThat(run.segments.get(0).anomalies().counts())
                .isEqualTo(Map.of(
                        Anomaly.UNBALANCED_SPAN_EVENTS,
                        2L,
                        Anomaly.SPANS_WITHOUT_ENTER,
                        1L,
                        Anomaly.REUSED_SPAN_IDS,
                        1L,
                        Anomaly.UNFINISHED_SPANS,
                        1L));
    }

    @Test
    void spansThatNeverCloseMakeWayForOthers() throws IOException {
        for (int i = 1; i <= 100_000; i++) {
            enter(trace, T + i, i, i, 0, "leaked");
        }
        whole(trace, T + S, T + S + 1, 7_000_000, 7_000_000, "request");

        LocalRun run = read(trace);

        assertThat(run.spans).extracting(Span::name).containsExactly("request");
        assertThat(count(run, Anomaly.UNFINISHED_SPANS))
                .isLessThanOrEqualTo(65_536)
                .isEqualTo(100_000 - count(run, Anomaly.EVICTED_SPANS));
    }

    @Test
    void aMillionRoutesShareOneNamePastTheLimit() throws IOException {
        for (int i = 0; i < 1_000_000; i++) {
            enter(trace, T + 2 * i, 7, 1, 0, "request", "route", "/users/" + i);
            close(trace, T + 2 * i + 1, 1);
        }

        LocalRun run = readNotable(trace);

        assertThat(run.windows)
                .filteredOn(row -> row.table().has("spans"))
                .hasSize(501)
                .extracting(row -> row.get("route"), row -> row.get("spans"))
                .contains(tuple("other", 999_500L));
        assertThat(run.spans).hasSize(500 + 10);
        assertThat(count(run, Anomaly.SPANS_UNDER_OTHER)).isEqualTo(999_500);
    }

    @Test
    void notableHoldsAWindowForItsSlowestRequestAndOnlySoManyChildren() throws IOException {
        enter(trace, T + 1, 7, 1, 0, "request", "route", "/a");
        for (int i = 1; i <= 1200; i++) {
            whole(trace, T + 10 * i, T + 10 * i + 1, 7, 2, "query");
            whole(trace, T + 10 * i + 2, T + 10 * i + 3, 8, 3, "request", "route", "/a");
        }
        TraceWriter next = TraceWriter.opened(T + 30 * S);
        close(next, T + 31 * S, 1);

        LocalRun run = readNotable(trace.seal(T + 30 * S, true), next);

        assertThat(run.spans)
                .filteredOn(span -> span.parentId() == 0)
                .hasSize(10)
                .anyMatch(span -> span.elapsedNs() > 30 * S);
        assertThat(run.spans).hasSize(1010);
        assertThat(count(run, Anomaly.DROPPED_CHILD_SPANS)).isEqualTo(200);
    }

    @Test
    void attributesAreCutAndFilteredBeforeTheyAreStored() throws IOException, SQLException {
        whole(
                trace,
                T + 1,
                T + 2,
                7,
                1,
                "request",
                "path",
                "/a",
                "body",
                "x" + "é".repeat(500_000),
                "User.Email",
                "a@example.com",
                "cookie",
                "1");
        whole(
                trace,
                T + 3,
                T + 4,
                7,
                1,
                "wide",
                IntStream.range(0, 80).mapToObj(i -> "b" + i / 2).toArray(String[]::new));
        whole(trace, T + 5, T + 6, 7, 1, "bare");
        Path out = folder.resolve("out");

        CliRun.of(
                        "backfill",
                        boot(folder, trace),
                        "--out",
                        out,
                        "-Dpollwatch.spans.route-keys=path",
                        "-Dpollwatch.spans.keep-attributes=b*;user.*;PATH",
                        "-Dpollwatch.spans.drop-attributes=user.*;path")
                .assertExit(0);

        assertThat(Duck.rows(
                        "SELECT name, route, cardinality(attributes), strlen(attributes['body']), attributes['b31'] FROM "
                                + Duck.table(out, "spans")
                                + " ORDER BY start_ns"))
                .containsExactly("request /a 1 511 null", "wide null 32 null b31", "bare null 0 null null");
        assertThat(Duck.rows("SELECT anomalies['cut_attributes'] FROM " + Duck.table(out, "segments")))
                .containsExactly("2");
    }

    private LocalRun read(TraceWriter... segments) throws IOException {
        return LocalRun.of(boot(folder, segments));
    }

    private LocalRun readKeeping(TraceWriter segment, String... keys) throws IOException {
        Settings settings =
                new Settings(10 * S, Detail.ALL, Thresholds.DEFAULT, Map.of(), AttributeRules.keeping(List.of(keys)));
        return new LocalRun(settings, LocalRun.DEFAULT_LIMITS).read(boot(folder, segment));
    }

    private LocalRun readNotable(TraceWriter... segments) throws IOException {
        Settings settings = new Settings(10 * S, Detail.NOTABLE, Thresholds.DEFAULT, Map.of());
        return new LocalRun(settings, LocalRun.DEFAULT_LIMITS).read(boot(folder, segments));
    }

    private static Map<String, String> attributes(Span span) {
        return span.label().attributesByKey();
    }
}
