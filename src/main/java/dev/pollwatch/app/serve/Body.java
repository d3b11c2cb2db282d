package dev.pollwatch.app.serve;

import dev.pollwatch.base.text.Json;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.commons.codec.digest.DigestUtils;
import org.eclipse.jetty.http.HttpStatus;

/** What is sent for a request. */
record Body(int status, String contentType, byte[] bytes, String etag) {
    private static final String JSON = "application/json";

    static Body of(String mediaType, String text) {
        return of(HttpStatus.OK_200, mediaType, text);
    }

    static Body json(String text) {
        return of(JSON, text);
    }

    static Body refusing(Refusal refusal) {
        return of(refusal.status(), JSON, Json.compact(Map.of("error", String.valueOf(refusal.getMessage()))));
    }

    private static Body of(int status, String mediaType, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        return new Body(status, mediaType + "; charset=utf-8", bytes, '"' + DigestUtils.sha256Hex(bytes) + '"');
    }
}
