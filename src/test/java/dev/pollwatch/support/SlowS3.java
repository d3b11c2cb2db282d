package dev.pollwatch.support;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * The reading part of S3's protocol on loopback, for the real plugin. It has one bucket, and counts and delays each
 * request. Keys must need no escaping.
 */
public final class SlowS3 implements AutoCloseable {
    public final AtomicLong listings = new AtomicLong();
    public final AtomicLong others = new AtomicLong();

    private final ConcurrentSkipListMap<String, Stored> objects = new ConcurrentSkipListMap<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server;
    private final Duration delay;

    private record Stored(byte[] bytes, String modified) {}

    public SlowS3(Duration delay) throws IOException {
        // Or each answer waits 40 ms more, for an acknowledgement of its headers.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        this.delay = delay;
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 256);
        server.setExecutor(threads);
        server.createContext("/", this::answer);
        server.start();
    }

    /** Flink's options for this server. */
    public Map<String, String> options() {
        return Map.of(
                "s3.endpoint", "http://127.0.0.1:" + server.getAddress().getPort(),
                "s3.endpoint.region", "us-east-1",
                "s3.path.style.access", "true",
                "s3.access-key", "test",
                "s3.secret-key", "test",
                "fs.s3a.aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider");
    }

    public void put(String key, byte[] bytes, long modifiedMs) {
        objects.put(
                key,
                new Stored(bytes, Instant.ofEpochMilli(modifiedMs).toString().intern()));
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private void answer(HttpExchange request) throws IOException {
        LockSupport.parkNanos(delay.toNanos());
        String key = request.getRequestURI().getPath().replaceFirst("^/[^/]*/?", "");
        Stored stored = objects.get(key);
        (key.isEmpty() ? listings : others).incrementAndGet();
        try (request) {
            if (key.isEmpty()) {
                send(request, 200, list(request).getBytes(StandardCharsets.UTF_8));
            } else if (stored == null) {
                send(request, 404, new byte[0]);
            } else {
                request.getResponseHeaders().set("ETag", "\"1-1\"");
                request.getResponseHeaders().set("Last-Modified", "Mon, 01 Jun 2026 00:00:00 GMT");
                send(request, 200, stored.bytes);
            }
        }
    }

    private static void send(HttpExchange request, int status, byte[] body) throws IOException {
        if (request.getRequestMethod().equals("HEAD") || body.length == 0) {
            request.getResponseHeaders().set("Content-Length", String.valueOf(body.length));
            request.sendResponseHeaders(status, -1);
        } else {
            request.sendResponseHeaders(status, body.length);
            request.getResponseBody().write(body);
        }
    }

    private String list(HttpExchange request) {
        Map<String, String> query = new HashMap<>();
        Arrays.stream(Objects.toString(request.getRequestURI().getRawQuery(), "")
                        .split("&"))
                .map(pair -> (pair + "=").split("=", 3))
                .forEach(pair -> query.put(pair[0], URLDecoder.decode(pair[1], StandardCharsets.UTF_8)));
        String prefix = query.getOrDefault("prefix", "");
        boolean byFolder = "/".equals(query.get("delimiter"));
        int room = Math.min(1000, Integer.parseInt(query.getOrDefault("max-keys", "1000")));
        StringBuilder xml = new StringBuilder("<ListBucketResult>");
        String key = objects.ceilingKey(query.getOrDefault("continuation-token", prefix));
        for (; key != null && key.startsWith(prefix) && room > 0; room--) {
            int slash = byFolder ? key.indexOf('/', prefix.length()) : -1;
            if (slash >= 0) {
                xml.append("<CommonPrefixes><Prefix>").append(key, 0, slash + 1).append("</Prefix></CommonPrefixes>");
                key = objects.ceilingKey(key.substring(0, slash) + "0");
            } else {
                Stored stored = objects.get(key);
                xml.append("<Contents><Key>")
                        .append(key)
                        .append("</Key><LastModified>")
                        .append(stored.modified)
                        .append("</LastModified><Size>")
                        .append(stored.bytes.length)
                        .append("</Size></Contents>");
                key = objects.higherKey(key);
            }
        }
        if (key != null && key.startsWith(prefix)) {
            xml.append("<IsTruncated>true</IsTruncated><NextContinuationToken>")
                    .append(key)
                    .append("</NextContinuationToken>");
        }
        return xml.append("</ListBucketResult>").toString();
    }
}
