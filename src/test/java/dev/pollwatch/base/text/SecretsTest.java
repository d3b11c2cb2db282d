package dev.pollwatch.base.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /a?token=x&b=y#z                        | /a?…
            /a?x                                    | /a?…
            ?a=x                                    | ?…
            a=x&b=y                                 | a=…&b=…
            slow in a=x&b=y                         | slow in a=…&b=…
            /a#access_token=x                       | /a#access_token=…
            /a;jsessionid=x                         | /a;jsessionid=…
            GET /a?q=x HTTP/1.1                     | GET /a?… HTTP/1.1
            Req { uri: "/a?q=x", v: 1 }             | Req { uri: "/a?…", v: 1 }
            https://x@host/a                        | https://…host/a
            redis://:x@host                         | redis://…host
            pg://u:x@y@host/db                      | pg://…host/db
            pg://u:x/y?z@host/db                    | pg://…host/db
            pg://u:cut-of                           | pg://…
            a://u:x@h and b://u:y@h:80/?e=me@x.org  | a://…h and b://…h:80/?…
            Server=db;User=u;Password=x             | Server=…;User=…;Password=…
            """)
    void aUrlLosesItsUserPasswordAndQuery(String text, String scrubbed) {
        assertThat(Secrets.scrub(text)).isEqualTo(scrubbed);
        assertThat(Secrets.scrub(scrubbed)).isEqualTo(scrubbed);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/users/{id}",
                "/users/:id?",
                "/{tail:(?:a|b)}",
                "http://host:8080/users/@me",
                "http://[::1]:80/",
                "http://host:8080",
                "SELECT a FROM t WHERE b = ? AND c IN (?,?)",
                "q83vEg==",
                "shop:1.2@sha256:ab"
            })
    void otherTextStays(String text) {
        assertThat(Secrets.scrub(text)).isEqualTo(text);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Authorization",
                "http.request.header.set-cookie",
                "db_password",
                "X-API-Key",
                "apikey",
                "accessToken",
                "clientSecret",
                "auth",
                "pwd",
                "headers",
                "session.id",
                "AWS_SECRET_ACCESS_KEY"
            })
    void aCredentialIsKnownByItsWords(String key) {
        assertThat(Secrets.isCredential(key)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"author", "cache_key", "input_tokens", "passenger", "shipping", "auth.version"})
    void otherKeysAreNone(String key) {
        assertThat(Secrets.isCredential(key)).isFalse();
    }

    @Test
    void aRuntimeKeepsItsWorkersWhateverItIsCalled() {
        assertThat(Secrets.scrubMetadata(Map.of("runtime.auth", "0,1", "auth", "x")))
                .isEqualTo(Map.of("runtime.auth", "0,1", "auth", "…"));
    }

    @Test
    void theNamesOfKeysAreBoundedAndSaySo() {
        SomeNames names = new SomeNames();
        IntStream.range(1000, 2000).forEach(key -> names.add("k" + (2999 - key)));
        SomeNames again = new SomeNames();
        names.list().forEach(again::add);

        assertThat(names.list())
                .hasSize(51)
                .startsWith("k1000")
                .endsWith("k1049", "…")
                .isEqualTo(again.list());
    }
}
