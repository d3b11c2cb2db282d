package dev.pollwatch.diagnose.verdict;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SiteUrlTest {
    @Test
    void aPrefixGetsItsSlash() {
        assertThat(SiteUrl.parse("--site-url", "https://ops.example.com:8443/tools/pollwatch")
                        .uri())
                .hasToString("https://ops.example.com:8443/tools/pollwatch/");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "ops.example.com",
                "javascript:1",
                "http://a/?b",
                "http://a/#b",
                "http://u@a",
                "http://a..b",
                "http://[:]"
            })
    void anythingButAWebAddressIsRefusedByName(String url) {
        assertThatThrownBy(() -> SiteUrl.parse("--site-url", url)).hasMessageStartingWith("--site-url: expected");
    }
}
