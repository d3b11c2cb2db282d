package dev.pollwatch.job.config;

import dev.pollwatch.base.text.UsageException;
import java.io.IOException;
import java.io.Serializable;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * One Alertmanager, and how to log in to it. No message of this class holds a secret.
 *
 * @param endpoint has no login in it
 * @param tokenFile is read for each request, since tokens are replaced while a job runs
 */
public record AlertmanagerPeer(
        URI endpoint, Map<String, String> headers, @Nullable String tokenFile) implements Serializable {
    private static final String API = "/api/v2/alerts";
    private static final String AUTHORIZATION = "Authorization";
    private static final int HIGHEST_PORT = 65_535;

    static AlertmanagerPeer of(String url, Configuration options) {
        URI given = parse(url);
        URI endpoint = URI.create(given.getScheme()
                + "://"
                + given.getRawAuthority().replaceFirst(".*@", "")
                + given.getRawPath().replaceFirst("(" + API + ")?/*$", "")
                + API);
        Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        headers.putAll(options.get(PollwatchOptions.ALERT_HEADERS, Map.of()));
        String login = options.get(PollwatchOptions.ALERT_BASIC_AUTH);
        String token = options.get(PollwatchOptions.ALERT_BEARER_TOKEN);
        String tokenFile = options.get(PollwatchOptions.ALERT_BEARER_TOKEN_FILE);
        if (Stream.of(given.getUserInfo(), login, token, tokenFile, headers.get(AUTHORIZATION))
                        .filter(Objects::nonNull)
                        .count()
                > 1) {
            throw new UsageException(endpoint + " has several logins; give it only one");
        }
        login = login == null ? given.getUserInfo() : login;
        if (login != null) {
            OptionCheck.require(
                    login.contains(":"),
                    given.getUserInfo() == null ? PollwatchOptions.ALERT_BASIC_AUTH : PollwatchOptions.ALERTMANAGER_URL,
                    "needs its login as USER:PASSWORD");
            headers.put(
                    AUTHORIZATION,
                    "Basic " + Base64.getEncoder().encodeToString(login.getBytes(StandardCharsets.UTF_8)));
        } else if (token != null) {
            headers.put(AUTHORIZATION, "Bearer " + token.strip());
        }
        try {
            new AlertmanagerPeer(endpoint, headers, null).newRequest();
        } catch (IOException e) {
            throw new UsageException("pollwatch.alerts: " + e.getMessage());
        }
        return new AlertmanagerPeer(
                endpoint,
                headers,
                tokenFile == null ? null : Path.of(tokenFile).toAbsolutePath().toString());
    }

    private static URI parse(String url) {
        try {
            URI uri = URI.create(url.strip());
            HttpRequest.newBuilder(uri);
            // A slash, ? or # in a password would make the user's name the host.
            if (uri.getRawPath().contains("@")
                    || uri.getRawQuery() != null
                    || uri.getRawFragment() != null
                    || uri.getPort() > HIGHEST_PORT) {
                throw new IllegalArgumentException();
            }
            return uri;
        } catch (IllegalArgumentException e) {
            // The URL is not shown: in a malformed one, any part may be the password.
            throw new UsageException(
                    PollwatchOptions.ALERTMANAGER_URL.key()
                            + " must be an http or https URL with a valid host and port, and no query; percent-encode a password in it");
        }
    }

    /** A request with the address, the login and the extra headers. */
    public HttpRequest.Builder newRequest() throws IOException {
        Map<String, String> all = new TreeMap<>(headers);
        if (tokenFile != null) {
            all.put(
                    AUTHORIZATION,
                    "Bearer " + Files.readString(Path.of(tokenFile)).strip());
        }
        HttpRequest.Builder request = HttpRequest.newBuilder(endpoint);
        for (Map.Entry<String, String> header : all.entrySet()) {
            try {
                request.header(header.getKey(), header.getValue());
            } catch (IllegalArgumentException e) {
                // Its message would show the value.
                throw new IOException("HTTP does not allow the header " + header.getKey() + ", or its value");
            }
        }
        return request;
    }

    @Override
    public String toString() {
        return endpoint.toString();
    }
}
