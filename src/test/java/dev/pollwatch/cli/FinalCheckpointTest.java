package dev.pollwatch.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class FinalCheckpointTest {
    private final AtomicInteger triggers = new AtomicInteger();
    private final FinalCheckpoint last = new FinalCheckpoint(triggers::incrementAndGet);

    @Test
    void eachFailureIsRetriedOnce() {
        last.observe(true, 0);
        assertThat(triggers).hasValue(0);
        last.observe(true, 1);
        last.observe(true, 1);
        assertThat(triggers).hasValue(1);
        last.observe(true, 2);
        assertThat(triggers).hasValue(2);
    }

    @Test
    void aFailureWaitsUntilATaskIsSeenToHaveFinished() {
        last.observe(false, 1);
        assertThat(triggers).hasValue(0);
        last.observe(true, 1);
        assertThat(triggers).hasValue(1);
    }
}
