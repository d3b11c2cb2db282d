package dev.pollwatch.query.compare;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocationMatcherTest {
    @Test
    void aShiftOntoAnotherSpawnsOldLineKeepsTheOrder() {
        assertThat(LocationMatcher.match(
                        Map.of("a.rs:10:5", "", "a.rs:12:5", ""), Map.of("a.rs:12:5", "", "a.rs:14:5", "")))
                .isEqualTo(Map.of("a.rs:12:5", "a.rs:10:5", "a.rs:14:5", "a.rs:12:5"));
    }

    @Test
    void aNewSpawnDoesNotTakeAnUnmovedOnesPlace() {
        assertThat(LocationMatcher.match(Map.of("a.rs:10:5", ""), Map.of("a.rs:3:5", "", "a.rs:10:5", "")))
                .isEqualTo(Map.of("a.rs:10:5", "a.rs:10:5"));
    }

    @Test
    void theSameFunctionOutweighsTheSamePosition() {
        assertThat(LocationMatcher.match(
                        Map.of("a.rs:10:5", "serve"), Map.of("a.rs:10:5", "flush", "a.rs:20:9", "serve")))
                .isEqualTo(Map.of("a.rs:20:9", "a.rs:10:5"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/usr/local/cargo/registry/src/mirror-6f17d22bba15001f/h2-0.4.2/src/a.rs:1:2",
                "C:\\cargo\\registry\\src\\mirror-6f17d22bba15001f\\h2-0.4.1\\src\\a.rs:1:2",
                "/build/vendor/h2/src/a.rs:1:2",
                "/cargo/git/checkouts/h2-0123456789abcdef/1a2b3c4/src/a.rs:1:2"
            })
    void aDependencyIsTheSameWhereverItWasBuilt(String later) {
        String earlier = "/home/ci/.cargo/registry/src/mirror-1949cf8c6b5b557f/h2-0.4.1/src/a.rs:1:2";
        assertThat(LocationMatcher.match(Map.of(earlier, "", "/x/other-0.4.1/src/a.rs:1:2", ""), Map.of(later, "")))
                .isEqualTo(Map.of(later, earlier));
    }

    @Test
    void anUpgradedCrateIsTheSameFileAndAnotherFileIsNot() {
        assertThat(LocationMatcher.match(
                        Map.of("x/h2-0.4.1/src/a.rs:1:2", "", "b.rs:1:2", ""),
                        Map.of("x/h2-0.4.2/src/a.rs:5:2", "", "c.rs:1:2", "")))
                .isEqualTo(Map.of("x/h2-0.4.2/src/a.rs:5:2", "x/h2-0.4.1/src/a.rs:1:2"));
    }
}
