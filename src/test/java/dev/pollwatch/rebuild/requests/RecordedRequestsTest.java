package dev.pollwatch.rebuild.requests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.store.table.Table;
import dev.pollwatch.support.Await;
import dev.pollwatch.support.CliRun;
import dev.pollwatch.support.Duck;
import dev.pollwatch.support.ExpectedPolls;
import dev.pollwatch.support.ExpectedSpans;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.support.MockBucket;
import dev.pollwatch.support.OutputDigest;
import dev.pollwatch.support.Outside;
import dev.pollwatch.support.TestCluster;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The job gives every expected span of the real recordings, and windows that agree with them. */
@Tag("slow")
class RecordedRequestsTest {
    private static final Path TWO_FAULTS = ExpectedSpans.REQUESTS.resolve("two-faults");
    private static final Path SMALL_POOL = ExpectedSpans.REQUESTS.resolve("small-pool");
    private static final List<Path> EXPECTED = List.of(
            ExpectedSpans.REQUESTS.resolve("two-faults.spans.parquet"),
            ExpectedSpans.REQUESTS.resolve("small-pool.spans.parquet"));

    @TempDir
    private static Path all;

    @TempDir
    private Path out;

    @BeforeAll
    static void backfill() {
        CliRun.of("backfill", TWO_FAULTS, SMALL_POOL, "--out", all, "--parallelism", 1)
                .assertExit(0);
    }

    @Test
    void everySpanMatchesAndIsInItsWindow() throws SQLException {
        ExpectedSpans.assertMatch(all, EXPECTED);
        ExpectedSpans.assertWindowsSum(all, all);
        assertThat(Duck.rows("SELECT count(*) = count(DISTINCT (boot_id, span_id)), bool_and(start_proven) FROM "
                        + Duck.table(all, "spans")))
                .containsExactly("true true");
    }

    @Test
    void requestsAreThoseThatTheLoadGeneratorSent() throws SQLException {
        String truth =
                "read_csv(['%s/web-1.truth.tsv', '%s/web-1.truth.tsv'], skip = 1)".formatted(TWO_FAULTS, SMALL_POOL);

        assertThat(Duck.rows("SELECT route, sum(spans) FROM "
                        + Duck.table(all, "span_windows")
                        + " WHERE parent_name IS NULL GROUP BY 1 ORDER BY 1"))
                .hasSize(7)
                .isEqualTo(Duck.rows("SELECT route, sum(count) FROM " + truth + " GROUP BY 1 ORDER BY 1"));
        assertThat(Duck.rows(
                        "SELECT DISTINCT map_keys(attributes)::text, attributes['status'], attributes['route'] = route FROM "
                                + Duck.table(all, "spans")
                                + " WHERE parent_id IS NULL"))
                .containsExactly("[route, request_id, status] 200 true");
    }

    @Test
    void samplesAndDumpsHaveTheRouteOfTheirHandler() throws IOException {
        String routeOf = "SELECT DISTINCT route FROM %s JOIN stacks USING (stack_id) WHERE frames::text LIKE '%%%s%%'";

        assertThat(OutputDigest.query(all, routeOf.formatted("samples", "read_fraud_rules_synchronously")))
                .containsExactly("/checkout");
        assertThat(OutputDigest.query(all, routeOf.formatted("stack_windows", "rank_results_on_the_worker")))
                .containsExactly("/search");
        assertThat(
                        OutputDigest.query(
                                all,
                                "SELECT step || ' ' || awaits FROM wait_windows WHERE function LIKE '%Pool::acquire' GROUP BY 1"))
                .containsExactly("pool_acquire tokio::sync::batch_semaphore::Acquire");
    }

    @Test
    void killsAtParallelismThreeChangeNoRow() throws Exception {
        MockBucket bucket = MockBucket.create();
        for (Path recording : List.of(TWO_FAULTS, SMALL_POOL)) {
            for (Path segment : segments(recording)) {
                bucket.put(
                        recording.relativize(segment).toString(),
                        Files.readAllBytes(segment),
                        System.currentTimeMillis());
            }
        }
        AtomicInteger heldFrom = new AtomicInteger(2);
        AtomicInteger loads = new AtomicInteger();
        bucket.onOpen = key -> {
            while (MockBucket.isLoading() && Integer.parseInt(key.replaceAll(".*-|\\.bin.*", "")) >= heldFrom.get()) {
                LockSupport.parkNanos(5_000_000);
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptedIOException();
                }
            }
            loads.addAndGet(MockBucket.isLoading() ? 1 : 0);
        };
        try (TestCluster cluster = new TestCluster()) {
            TestCluster.Job job = cluster.backfill(bucket.uri(), out, "parallelism.default=3");
            job.commitUntil("spans are committed", () -> OutputDigest.count(out, Table.SPANS) > 0);
            int before = loads.get();
            heldFrom.set(3);
            Await.until("more has been read", () -> loads.get() > before);
            cluster.killTaskManager();
            job.checkpoint();
            job.killJobManager();
            heldFrom.set(Integer.MAX_VALUE);
            job.finish();
        }

        ExpectedSpans.assertMatch(out, EXPECTED);
        assertThat(OutputDigest.of(out)).isEqualTo(OutputDigest.of(all));
    }

    @Test
    void notableKeepsTheSlowestRequestsWithTheirChildrenAndTheSameWindows() throws SQLException {
        CliRun.of("backfill", TWO_FAULTS, SMALL_POOL, "--out", out, "--detail", "notable", "--parallelism", 3)
                .assertExit(0);

        ExpectedSpans.assertWindowsSum(out, all);
        assertThat(Duck.rows("SELECT boot_id, span_id FROM " + Duck.table(out, "spans") + " ORDER BY ALL"))
                .hasSizeGreaterThan(1000)
                .isEqualTo(Duck.rows("""
                        SELECT boot_id, span_id FROM %1$s SEMI JOIN (
                            FROM %1$s WHERE parent_id IS NULL
                            QUALIFY row_number() OVER (PARTITION BY boot_id, route, start_ns // 10000000000 ORDER BY elapsed_ns DESC, span_id) <= 10
                        ) USING (boot_id, request_id) ORDER BY ALL
                        """.formatted(Duck.table(all, "spans"))));
    }

    @Test
    void afterALostSegmentOnlyWholeSpansAreProven() throws IOException {
        List<Path> segments = segments(SMALL_POOL);
        for (Path segment : segments) {
            if (segment != segments.get(2)) {
                Path copy = out.resolve(SMALL_POOL.relativize(segment));
                Files.createDirectories(copy.getParent());
                Files.copy(segment, copy);
            }
        }
        Set<String> whole = LocalRun.of(SMALL_POOL).spans.stream()
                .map(RecordedRequestsTest::times)
                .collect(Collectors.toSet());

        List<Span> spans = LocalRun.of(out).spans;

        assertThat(spans).anyMatch(span -> !whole.contains(times(span)));
        assertThat(spans)
                .filteredOn(Span::startProven)
                .hasSizeGreaterThan(spans.size() * 97 / 100)
                .allMatch(span -> whole.contains(times(span)));
    }

    @Test
    void theLeakIsLiveUnderItsRoute() throws IOException {
        long liveBytes = LocalRun.of(ExpectedSpans.REQUESTS.resolve("memory-leak")).windows.stream()
                .filter(row -> row.table() == Table.HEAP_WINDOWS && "/cart".equals(row.get("route")))
                .mapToLong(row -> row.number("allocated_bytes") - row.number("freed_bytes"))
                .sum();

        assertThat(liveBytes / (double) (59 << 20)).isBetween(0.7, 1.3);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void theOtherRecordings(int parallelism) throws SQLException {
        Path recordings = Outside.folder("pollwatch.test.recordings");

        CliRun.of(
                        "backfill",
                        ExpectedPolls.FLEET,
                        recordings.resolve("traces/storefront/busy-loop"),
                        recordings.resolve("traces/upstream/demo-2026-05-15.bin"),
                        recordings.resolve("traces/upstream/demo-2026-10-26.bin"),
                        "--out",
                        out,
                        "--parallelism",
                        parallelism)
                .assertExit(0);

        ExpectedSpans.assertMatch(
                out,
                List.of(
                        Path.of("testdata/fleet.spans.parquet"),
                        recordings.resolve("expected/storefront-busy-loop.spans.parquet"),
                        recordings.resolve("expected/demo-2026-05-15.spans.parquet"),
                        recordings.resolve("expected/demo-2026-10-26.spans.parquet")));
        ExpectedSpans.assertWindowsSum(out, out);
        // The figures of dial9-viewer 0.5.7.
        assertThat(Duck.rows("SELECT kind, count(*), sum(elapsed_ns) FROM "
                        + Duck.table(out, "spans")
                        + " WHERE kind <> 'tracing' GROUP BY 1"))
                .containsExactly("metrique 25123 6399403829");
    }

    private static String times(Span span) {
        return span.name() + " " + span.startWallNs() + " " + span.elapsedNs();
    }

    private static List<Path> segments(Path recording) throws IOException {
        try (Stream<Path> files = Files.walk(recording)) {
            return files.filter(file -> file.toString().endsWith(".bin.gz"))
                    .sorted()
                    .toList();
        }
    }
}
