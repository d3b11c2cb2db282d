package dev.pollwatch.support;

import static dev.pollwatch.support.TraceWriter.varint;

import java.io.IOException;

/** A service that records secrets wherever it can. Each holds {@link #SECRET}. */
public final class LeakyService {
    public static final String SECRET = "hunter2";
    public static final String EMAIL = SECRET + "@example.com";
    public static final int SEGMENTS = 5;
    public static final int REQUESTS_PER_SEGMENT = 20;

    private static final long MS = 1_000_000;
    private static final long SEGMENT_NS = 10_000 * MS;
    private static final String[] ROUTES = {
        "/login?access_token=" + SECRET + "a",
        "/login?access_token=" + SECRET + "b",
        "/login?state=" + "x".repeat(120) + SECRET,
        "https://bob:" + SECRET + "@pay.example/charge",
        "code=" + SECRET + "&state=" + SECRET
    };

    private LeakyService() {}

    /** Uploads its first segments. */
    public static void upload(MockBucket bucket, int segments) throws IOException {
        for (int index = 0; index < segments; index++) {
            long second = TraceWriter.WALL_NS / (1000 * MS) + 10 * (index + 1);
            bucket.put(
                    "version=1/date=2026-06-01/service=shop/time=0000/instance=web-1/boot=abcd-1/%d-%d.bin.gz"
                            .formatted(second, index),
                    TraceWriter.gzip(segment(index).bytes()),
                    System.currentTimeMillis());
        }
    }

    private static TraceWriter segment(int index) {
        long startNs = (index + 1) * SEGMENT_NS;
        TraceWriter trace = TraceWriter.opened(
                startNs,
                "application.version",
                "1." + index / 2,
                "deploy.api_key",
                SECRET + index,
                "database",
                "postgres://shop:" + SECRET + index + "@db/shop");
        for (int i = 0; i < REQUESTS_PER_SEGMENT; i++) {
            long id = 100L * (index + 1) + 2 * i;
            long ns = startNs + MS + i * SEGMENT_NS / REQUESTS_PER_SEGMENT;
            String[] fields = {
                "route", ROUTES[i % ROUTES.length],
                "request_id", "request-" + id,
                "uri", "/login?next=/&token=" + SECRET,
                "path", "/reset/" + SECRET,
                "authorization", "Bearer " + SECRET,
                "cookie", "sid=" + SECRET,
                "email", EMAIL
            };
            trace.unpark(ns - 2, 0, 42, ns / 10, null).spawn(ns - 1, id, "src/main.rs:1:1", true);
            trace.start(ns, 0, id, "src/main.rs:1:1");
            SpanEvents.enter(trace, ns + 1, id, id, 0, "request", fields);
            SpanEvents.whole(
                    trace,
                    ns + 2,
                    ns + MS,
                    id,
                    id + 1,
                    "query",
                    "password",
                    SECRET,
                    "db.url",
                    "opening postgres://shop:" + SECRET + "@db/shop failed");
            trace.event(
                    "AllocEvent",
                    ns + 2 * MS,
                    varint("tid", 42),
                    varint("size", 1 << 20),
                    varint("addr", id),
                    trace.stack("shop::login"));
            trace.sample(ns + 3 * MS, 42, true, "shop::login", "shop::main");
            SpanEvents.exit(trace, ns + 60 * MS, id, id, "request", fields);
            // The first request of each segment stays open for good.
            if (i > 0) {
                SpanEvents.close(trace, ns + 60 * MS, id);
            }
            trace.end(ns + 61 * MS, 0).park(ns + 62 * MS, 0, 42, ns / 10 + 49 * MS);
        }
        return trace.seal(startNs + SEGMENT_NS - 1, true);
    }
}
