package dev.pollwatch.job.monitor;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.pollwatch.table.Row;
import dev.pollwatch.text.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.text.CaseUtils;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.ThreadSafeSimpleCounter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Posts findings to Alertmanager from a thread of its own. While the receiver is down, the latest
 * finding of each problem waits, up to a limit, and the job never does.
 */
final class Alertmanager {
    private static final Logger LOG = LoggerFactory.getLogger(Alertmanager.class);
    private static final int MOST_WAITING = 10_000;
    private static final int MOST_PER_REQUEST = 200;
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final Duration RETRY_PAUSE = Duration.ofSeconds(1);

    private final URI endpoint;
    private final HttpClient http =
            HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .connectTimeout(TIMEOUT)
                    .build();
    private final Map<String, Alert> waiting = new LinkedHashMap<>();
    private final Counter sent;
    private final Counter errors;
    private final Counter dropped;
    private final Thread sender = new Thread(this::keepSending, "pollwatch-alertmanager");

    private record Alert(String identity, Row finding, Instant raised) {}

    Alertmanager(URI endpoint, MetricGroup metrics) {
        this.endpoint = endpoint;
        this.sent = metrics.counter("numAlertsSent", new ThreadSafeSimpleCounter());
        this.errors = metrics.counter("numAlertErrors", new ThreadSafeSimpleCounter());
        this.dropped = metrics.counter("numAlertsDropped", new ThreadSafeSimpleCounter());
        sender.setDaemon(true);
        sender.start();
    }

    synchronized void post(Row finding) {
        Alert alert = new Alert(FindingLines.identity(finding), finding, Instant.now());
        if (waiting.put(alert.identity, alert) == null && waiting.size() > MOST_WAITING) {
            waiting.remove(waiting.keySet().iterator().next());
            dropped.inc();
        }
        notifyAll();
    }

    void close() {
        sender.interrupt();
    }

    private void keepSending() {
        try {
            for (boolean failing = false; ; ) {
                List<Alert> batch = nextBatch();
                try {
                    send(batch);
                    failing = false;
                } catch (IOException e) {
                    errors.inc();
                    if (!failing) {
                        LOG.warn(
                                "Alertmanager at {} takes no alerts, and is being retried: {}",
                                endpoint.getHost(),
                                e.toString());
                    }
                    failing = true;
                    Thread.sleep(RETRY_PAUSE.toMillis());
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized List<Alert> nextBatch() throws InterruptedException {
        while (waiting.isEmpty()) {
            wait();
        }
        return waiting.values().stream().limit(MOST_PER_REQUEST).toList();
    }

    private void send(List<Alert> batch) throws IOException, InterruptedException {
        String body =
                Json.text(
                        json -> {
                            json.writeStartArray();
                            for (Alert alert : batch) {
                                write(alert, json);
                            }
                            json.writeEndArray();
                        });
        HttpRequest request =
                HttpRequest.newBuilder(endpoint)
                        .timeout(TIMEOUT)
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString(body))
                        .build();
        int status = http.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
        // Sending a batch that was found invalid again would only block the ones behind it.
        boolean invalid = status == 400 || status == 422;
        if (status / 100 != 2 && !invalid) {
            throw new IOException("HTTP status " + status);
        }
        (invalid ? dropped : sent).inc(batch.size());
        synchronized (this) {
            batch.forEach(alert -> waiting.remove(alert.identity, alert));
        }
    }

    private static void write(Alert alert, JsonGenerator json) throws IOException {
        Row finding = alert.finding;
        json.writeStartObject();
        json.writeObjectFieldStart("labels");
        json.writeStringField(
                "alertname", "Pollwatch" + CaseUtils.toCamelCase(finding.text("kind"), true, '_'));
        json.writeStringField("identity", alert.identity);
        json.writeStringField("service", finding.partition().service());
        writeTexts(
                finding,
                json,
                Map.of(
                        "host",
                        "host",
                        "boot_id",
                        "boot_id",
                        "kind",
                        "kind",
                        "severity",
                        "severity",
                        "location",
                        "spawn_loc",
                        "function",
                        "function"));
        json.writeEndObject();
        json.writeObjectFieldStart("annotations");
        writeTexts(
                finding,
                json,
                Map.of(
                        "summary",
                        "message",
                        "finding_id",
                        "finding_id",
                        "segment",
                        "segment_key",
                        "cause",
                        "cause"));
        json.writeEndObject();
        // A host's clock may run ahead, and an alert that starts in the future would stay silent.
        Instant began = Instant.EPOCH.plusNanos(finding.number("start_ns"));
        json.writeStringField(
                "startsAt", (began.isBefore(alert.raised) ? began : alert.raised).toString());
        json.writeStringField(
                "endsAt", alert.raised.plus(FleetMetrics.ACTIVE_FOR.multipliedBy(2)).toString());
        json.writeEndObject();
    }

    private static void writeTexts(
            Row finding, JsonGenerator json, Map<String, String> columnsByName) throws IOException {
        for (Map.Entry<String, String> field : columnsByName.entrySet()) {
            if (finding.get(field.getValue()) != null) {
                json.writeStringField(field.getKey(), finding.text(field.getValue()));
            }
        }
    }
}
