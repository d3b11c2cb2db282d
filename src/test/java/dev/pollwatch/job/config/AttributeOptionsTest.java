package dev.pollwatch.job.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.config.AttributeRules;
import dev.pollwatch.base.config.Detail;
import dev.pollwatch.support.CliRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A mistyped guard works or is refused. */
class AttributeOptionsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "email,ssn",
                " email ; SSN ",
                "[email, ssn]",
                "['email,ssn']",
                "[email;ssn]",
                "email,,ssn,",
                "*mail*,\u00a0ssn"
            })
    void aListIsUnderstoodHoweverItIsPunctuated(String list) {
        Configuration settings = new Configuration();
        settings.setString("pollwatch.spans.keep-attributes", "*");
        settings.setString("pollwatch.spans.drop-attributes", list);

        assertThat(Stream.of("email", "ssn", "size").filter(rules(settings)::stores))
                .containsExactly("size");
    }

    @ParameterizedTest
    @ValueSource(strings = {"[]", "''", "['']"})
    void anEmptyListKeepsOnlyWhatIsHarmless(String list) throws IOException {
        Path job = Files.writeString(folder.resolve("job.yaml"), "pollwatch.spans.keep-attributes: " + list);

        assertThat(Stream.of("email", "RequestId").filter(rules(JobFile.read(job.toFile()))::stores))
                .containsExactly("RequestId");
    }

    @Test
    void aRouteKeyIsKeptAndListedForReports() {
        Configuration settings = new Configuration();
        settings.setString("pollwatch.spans.route-keys", "endpoint, route");

        assertThat(rules(settings).stores("Endpoint")).isTrue();
        assertThat(rules(settings).listed()).containsExactly("endpoint");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "pollwatch.spans.drop-attributes=email ssn",
                "pollwatch.spans.drop-attributes=email|ssn",
                "pollwatch.spans.drop-attributes=.*",
                "pollwatch.spans.route-keys=http.*",
                "polwatch.spans.drop-attributes=email",
                "spans.drop_attributes=email"
            })
    void whatWouldMatchNothingIsRefused(String option) {
        CliRun.of("analyze", "testdata/requests/memory-leak", "-D", option).assertRefused("pollwatch.spans.");
    }

    private static AttributeRules rules(Configuration settings) {
        OptionCheck.check(settings);
        return FindingOptions.rules(settings, Detail.ALL).attributes();
    }
}
