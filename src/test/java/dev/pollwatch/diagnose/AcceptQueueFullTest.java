package dev.pollwatch.diagnose;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pollwatch.diagnose.load.AcceptQueueFull;
import dev.pollwatch.diagnose.rule.Finding;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AcceptQueueFullTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"2s", "10s"})
    void oneOfTwoListenersStaysNearlyFull(String window) throws IOException {
        List<Finding> found = new Service(1, 30_000)
                .option("window", window)
                .traffic(0, 30_000, 100)
                .backlogs(ms -> 0, ms -> ms < 8000 ? 3 : 125)
                .findings(folder);

        assertThat(found)
                .extracting(
                        Finding::kind,
                        one -> one.example().value(),
                        one -> one.evidence().rule())
                .containsOnly(tuple(AcceptQueueFull.KIND, 125L, "backlog_stays_full"));
        assertThat(Scene.occurrences(found)).isEqualTo(55);
    }

    @Test
    void burstsThatDrainRaiseNothing() throws IOException {
        assertThat(new Service(1, 30_000)
                        .traffic(0, 30_000, 100)
                        .backlogs(ms -> ms % 2000 < 800 ? 128 : 0)
                        .findings(folder))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0.9,false", "0.7,true"})
    void anOptionSaysWhatIsNearlyFull(String share, boolean raised) throws IOException {
        Service service =
                new Service(1, 10_000).option("findings.accept-queue", share).backlogs(ms -> 100);

        assertThat(service.findings(folder)).hasSize(raised ? 1 : 0);
    }
}
