package dev.pollwatch.rebuild.requests;

import static dev.pollwatch.support.Results.boot;
import static dev.pollwatch.support.Results.count;
import static dev.pollwatch.support.SpanEvents.close;
import static dev.pollwatch.support.SpanEvents.enter;
import static dev.pollwatch.support.SpanEvents.exit;
import static dev.pollwatch.support.SpanEvents.whole;
import static dev.pollwatch.support.TraceWriter.varint;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pollwatch.base.config.Detail;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.segment.Anomaly;
import dev.pollwatch.ingest.segment.SplitPart;
import dev.pollwatch.model.RestoringRun;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import dev.pollwatch.summary.Role;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.TraceWriter;
import dev.pollwatch.trace.span.Result;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Requests as frameworks record them. */
@Tag("slow")
class RequestRulesTest {
    private static final long MS = 1_000_000L;
    private static final long S = 1000 * MS;
    private static final long T = 100 * S;
    private static final String AT = "src/main.rs:1:1";

    private final TraceWriter trace = TraceWriter.opened(T);
    private long nowNs = T;

    @TempDir
    private Path folder;

    @ParameterizedTest
    @CsvSource({
        "uri, /orders/17?card=4111, /orders/{id}",
        "uri, https://bob:pw@shop.example/v2/orders/, /v2/orders/",
        "url.path, /files/3f2b9c1e-77aa-4c1d-9a55-0e1b2c3d4e5f/meta, /files/{id}/meta",
        "http.target, /reset/aGVsbG8Wb3JsZF9TZWNyZXQ, /reset/{id}",
        "path, /users/ann@shop.example, /users/{id}",
        "path, /internationalization-settings, /internationalization-settings"
    })
    void aPathThatRecursGivesARoute(String key, String path, String route) throws IOException {
        request("method", "GET", "http.route", "", key, path);
        request("method", "GET", "http.route", "", key, path);

        assertThat(read().spans)
                .extracting(Span::route, Span::method)
                .containsExactly(tuple("other", "GET"), tuple(route, "GET"));
    }

    @Test
    void noPartOfAMillionPathsThatIsSeenOnceNamesARoute() throws IOException {
        for (int i = 0; i < 1_000_000; i++) {
            String word = Integer.toString(i, 10)
                    .chars()
                    .collect(
                            StringBuilder::new,
                            (text, digit) -> text.append((char) (digit + 'k' - '0')),
                            StringBuilder::append)
                    .toString();
            request("method", "GET", "uri", i % 1000 == 999 ? "/health" : (i % 2 == 0 ? "/" : "/invite/") + word);
        }

        assertThat(rows(readNotable(), Table.SPAN_WINDOWS))
                .extracting(row -> row.get("route"))
                .containsOnly("other", "/invite/{id}", "/health");
    }

    @Test
    void aPartThatIsSeenOnceIsInNoStateAndARequestAcrossABreakIsSeenOnce() throws IOException {
        String[] reset = {"method", "GET", "uri", "/reset/correcthorse"};
        request("method", "GET", "uri", "/cart");
        request("method", "GET", "uri", "/cart");
        enter(trace, T + S, 8, 2, 0, "request", reset);
        exit(trace, T + S + 1, 8, 2, "request", reset);
        whole(trace, T + 10 * S - 2, T + 10 * S - 1, 7, 1, "request", "method", "GET", "uri", "/cart");
        TraceWriter afterBreak = TraceWriter.opened(T + 30 * S);
        whole(afterBreak, T + 31 * S, T + 32 * S, 8, 2, "request", reset);
        StringBuilder state = new StringBuilder();
        LocalRun run = new RestoringRun(Settings.DEFAULT, LocalRun.DEFAULT_LIMITS) {
            @Override
            public void accept(SplitPart part) {
                super.accept(part);
                if (part.body() instanceof SplitPart.Closing) {
                    links().forEach(link -> link.stages()
                            .values()
                            .forEach(stage ->
                                    state.append(new String(WireWriter.bytesOf(stage), StandardCharsets.ISO_8859_1))));
                }
            }
        };

        run.read(boot(
                folder,
                trace.seal(T + 10 * S, true),
                TraceWriter.opened(T + 10 * S).seal(T + 20 * S, true),
                null,
                afterBreak));

        assertThat(state).contains("/cart").doesNotContain("correcthorse");
        assertThat(run.spans).extracting(Span::route).containsExactly("other", "/cart", "/cart", "other");
        assertThat(rows(run, Table.OPEN_REQUESTS)).isNotEmpty().allMatch(row -> row.number("unfinished") == 0);
    }

    @Test
    void gRpcServicesAreBounded() throws IOException {
        for (int i = 0; i < 1000; i++) {
            request("rpc.service", "probe" + i, "rpc.method", "Get");
        }

        assertThat(rows(read(), Table.SPAN_WINDOWS)).hasSize(51);
    }

    @Test
    void requestsThatHangAfterAStepDoNotInflateItsCalls() throws IOException {
        for (int task = 1; task <= 100; task++) {
            long startNs = T + 100 * task;
            enter(trace, startNs, task, task, 0, "request", "route", "/a");
            whole(trace, startNs + 1, startNs + 6, task, 1000, "auth");
            exit(trace, startNs + 10, task, task, "request", "route", "/a");
            if (task == 1) {
                close(trace, startNs + 10, task);
            }
        }

        JsonNode auth =
                CliRun.ok("analyze", boot(folder, trace), "--json").json().at("/routes/0/steps/0");

        assertThat(auth.required("calls_per_request").asDouble()).isEqualTo(1);
        assertThat(auth.required("share").asDouble()).isEqualTo(0.5);
    }

    @Test
    void aRouteThatRecursGetsAPlaceAfterACrawler() throws IOException {
        for (int i = 0; i < 2000; i++) {
            request("route", "/probe" + i);
        }
        request("route", "/late");
        request("route", "/late");

        assertThat(read().spans).last().extracting(Span::route).isEqualTo("/late");
    }

    @ParameterizedTest
    @CsvSource({
        "status, 200, SUCCEEDED",
        "http.status_code, 404, SUCCEEDED",
        "http.response.status_code, 503 Service Unavailable, FAILED",
        "rpc.grpc.status_code, 5, SUCCEEDED",
        "grpc.code, DeadlineExceeded, FAILED",
        "otel.status_code, ERROR, FAILED",
        "error, timed out, FAILED",
        "status, pending, UNREADABLE",
        "colour, red, UNSAID"
    })
    void aStatusSaysWhetherARequestFailed(String key, String value, Result result) throws IOException {
        request("route", "/a", key, value);

        LocalRun run = read();

        assertThat(rows(run, Table.SPAN_WINDOWS))
                .extracting(row -> row.get("with_status"), row -> row.get("failures"))
                .containsExactly(tuple(result.isKnown() ? 1L : 0L, result == Result.FAILED ? 1L : 0L));
        assertThat(count(run, Anomaly.UNREADABLE_STATUSES)).isEqualTo(result == Result.UNREADABLE ? 1 : 0);
    }

    @Test
    void anOutgoingCallNeverSetsTheRouteAndALateOneReachesIt() throws IOException {
        enter(trace, T + 1, 7, 1, 0, "request", "http.route", null, "rpc.service", "shop.Cart");
        whole(trace, T + 2, T + 3, 7, 2, "call", "rpc.method", "Charge", "rpc.service", "pay.Cards");
        exit(trace, T + 4, 7, 1, "request", "http.route", "/cart", "rpc.service", "shop.Cart");
        close(trace, T + 4, 1);

        assertThat(read().spans)
                .extracting(Span::role, Span::route, Span::method)
                .containsExactly(tuple(Role.STEP, "/cart", "shop.Cart"), tuple(Role.REQUEST, "/cart", "shop.Cart"));
    }

    @Test
    void dial9sOwnSpansUnderJoinAreSiblings() throws IOException {
        long own = 1L << 63;
        enter(trace, T + 1, 7, own | 1, 0, "request", "route", "/a");
        enter(trace, T + 2, 7, own | 2, 0, "left");
        whole(trace, T + 3, T + 4, 7, own | 3, "right");
        close(trace, T + 5, own | 2);
        close(trace, T + 6, own | 1);

        assertThat(read().spans)
                .extracting(Span::name, Span::parentName)
                .contains(tuple("left", "request"), tuple("right", "request"));
    }

    @Test
    void aRequestIsInFlightUnlessOnlyACloneHoldsIt() throws IOException {
        trace.start(T + 1, 0, 7, AT);
        enter(trace, T + 2, 7, 1, 0, "request", "route", "/hung", "method", "GET");
        enter(trace, T + 3, 7, 2, 0, "acquire");
        exit(trace, T + 4, 7, 2, "acquire");
        exit(trace, T + 5, 7, 1, "request", "route", "/hung", "method", "GET");
        trace.end(T + 6, 0).start(T + 10, 0, 8, AT);
        enter(trace, T + 11, 8, 3, 0, "request", "route", "/done", "method", "GET");
        exit(trace, T + 12, 8, 3, "request", "route", "/done", "method", "GET");
        trace.terminate(T + 13, 8).end(T + 14, 0).poll(T + 25 * S, T + 25 * S + 1, 0, 9, AT);
        Path boot = boot(folder, trace);

        assertThat(rows(LocalRun.of(boot), Table.OPEN_REQUESTS))
                .hasSize(3)
                .extracting(
                        row -> row.get("route"),
                        row -> row.get("step"),
                        row -> row.get("requests"),
                        row -> row.get("oldest_start_ns"))
                .containsOnly(tuple("/hung", "acquire", 1L, TraceWriter.WALL_NS + T + 2));
        JsonNode routes = CliRun.ok("analyze", boot, "--json").json().required("routes");
        assertThat(routes).singleElement().satisfies(route -> {
            assertThat(route.required("open_requests").asLong()).isOne();
            assertThat(route.required("open_step").asText()).isEqualTo("acquire");
        });
        CliRun.ok("backfill", boot, "--out", folder.resolve("out"));
        assertThat(CliRun.ok("report", folder.resolve("out"), "--json").json().required("routes"))
                .isEqualTo(routes);
        assertThat(CliRun.ok("analyze", boot).out())
                .contains("GET /hung leaves out 1 request still in flight in acquire");
    }

    @Test
    void aMillionOpenRequestsAreBoundedAndCounted() throws IOException {
        for (int i = 1; i <= 1_000_000; i++) {
            enter(trace, T + 2 * i, i, i, 0, "request", "route", "/a");
            exit(trace, T + 2 * i + 1, i, i, "request", "route", "/a");
        }

        LocalRun run = readNotable();

        long open = rows(run, Table.OPEN_REQUESTS).get(0).number("requests");
        assertThat(open).isBetween(49_152L, 65_536L).isEqualTo(1_000_000 - count(run, Anomaly.EVICTED_SPANS));
    }

    @Test
    void tasksThatSpawnEachOtherInACycleMakeABoundedChain() throws IOException {
        for (int i = 1; i <= 200; i++) {
            long task = 1000 + i;
            long startNs = T + 100 * i;
            trace.start(startNs, 0, task, AT);
            enter(trace, startNs + 1, task, i, 0, "hop", "operation", "Relay");
            trace.spawn(startNs + 2, i < 200 ? task + 1 : 1001, AT, true, 0).spawn(startNs + 2, task, AT, true, 0);
            exit(trace, startNs + 3, task, i, "hop", "operation", "Relay");
            close(trace, startNs + 3, i);
            trace.terminate(startNs + 4, task).end(startNs + 5, 0);
        }

        LocalRun run = read();

        assertThat(run.spans)
                .hasSize(200)
                .filteredOn(span -> span.role() == Role.BACKGROUND)
                .hasSize(199);
        assertThat(count(run, Anomaly.SPANS_WITHOUT_PARENT)).isEqualTo(200 - 65);
    }

    @Test
    void aSpawnThatNamesNoWorkerIsOfThePollThatIsOpenInItsBatch() throws IOException {
        trace.start(T + 1, 0, 7, AT);
        enter(trace, T + 2, 7, 1, 0, "request", "route", "/a");
        trace.spawn(T + 3, 8, AT, true);
        exit(trace, T + 5, 7, 1, "request", "route", "/a");
        trace.end(T + 6, 0).batch().spawn(T + 4, 9, AT, true).batch();
        for (long task = 8; task <= 9; task++) {
            trace.start(T + 10 * task, 0, task, AT);
            whole(trace, T + 10 * task + 1, T + 10 * task + 2, task, task, "of" + task);
            trace.end(T + 10 * task + 3, 0);
        }
        trace.start(T + 200, 0, 7, AT);
        close(trace, T + 201, 1);
        trace.end(T + 202, 0);

        assertThat(read().spans)
                .extracting(Span::name, Span::parentName)
                .contains(tuple("of8", "request"), tuple("of9", null));
    }

    @Test
    void withoutPollsALongEnterIsALongPollUnlessItMayBeOnTheBlockingPool() throws IOException {
        enter(trace, T + MS, 7, 1, 0, "request", "http.route", "/report", "tid", "42");
        for (int i = 2; i < 60; i += 10) {
            trace.sample(T + i * MS, 42, true, "shop::add_up", "shop::report");
        }
        exit(trace, T + 61 * MS, 7, 1, "request", "http.route", "/report", "tid", "42");
        close(trace, T + 61 * MS, 1);
        whole(trace, T + S, T + 2 * S, 8, 2, "resize");
        enter(trace, T + 3 * S, 7, 3, 0, "request", "http.route", "/login", "tid", "42");
        exit(trace, T + 3 * S + 1, 7, 3, "request", "http.route", "/login", "tid", "42");
        whole(trace, T + 3 * S + 2, T + 4 * S, 9, 3, "request", "http.route", "/login", "tid", "42");

        JsonNode analysis = CliRun.ok("analyze", boot(folder, trace), "--json").json();

        assertThat(analysis.required("incidents")).singleElement().satisfies(incident -> {
            assertThat(incident.required("headline").asText()).contains("/report", "60.0 ms", "shop::add_up");
            assertThat(incident.required("occurrences").asLong()).isOne();
        });
        assertThat(analysis.at("/verdict/level").asText()).isEqualTo("critical");
    }

    @Test
    void aPollThatOnlyTakesADumpKeepsItsRowAndDilutesNoMean() throws IOException {
        trace.event(
                "TaskDumpEvent", T + 1, varint("task_id", 7), trace.stack("tokio::time::Sleep::poll", "shop::main"));
        trace.start(T + 100, 0, 7, AT).wake(T + 1090, 7, 7).end(T + 1100, 0).poll(T + 1200, T + 1210, 0, 7, AT);
        trace.wake(T + S, 0, 7).poll(T + S + 10, T + S + 1010, 0, 7, AT);

        LocalRun run = read();

        assertThat(run.polls).hasSize(3);
        assertThat(rows(run, Table.SPAWN_WINDOWS))
                .extracting(row -> row.get("polls"), row -> row.get("dump_polls"))
                .containsExactly(tuple(2L, 1L));
    }

    private void request(String... attributes) {
        nowNs += 2;
        whole(trace, nowNs, nowNs + 1, 7, 1, "request", attributes);
    }

    private LocalRun read() throws IOException {
        return LocalRun.of(boot(folder, trace));
    }

    private LocalRun readNotable() throws IOException {
        Settings settings = new Settings(10 * S, Detail.NOTABLE, Thresholds.DEFAULT, Map.of());
        return new LocalRun(settings, LocalRun.DEFAULT_LIMITS).read(boot(folder, trace));
    }

    private static List<Row> rows(LocalRun run, Table table) {
        return run.windows.stream().filter(row -> row.table() == table).toList();
    }
}
