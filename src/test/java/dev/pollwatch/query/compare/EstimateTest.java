package dev.pollwatch.query.compare;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Simulates fleets with log-normal noise between hosts and between blocks. */
class EstimateTest {
    private static final int TRIALS = 1000;

    private final Random random = new Random(1);

    private Estimate side(int hosts, double level, double hostNoise, double blockNoise) {
        List<List<Double>> values = new ArrayList<>();
        for (int host = 0; host < hosts; host++) {
            double hostLevel = level * Math.exp(hostNoise * random.nextGaussian());
            values.add(Stream.generate(() -> hostLevel * Math.exp(blockNoise * random.nextGaussian()))
                    .limit(3)
                    .toList());
        }
        return Estimate.ofBlocks(values).orElseThrow();
    }

    private double regressedShare(int hosts, double ratio, double hostNoise, double blockNoise) {
        return Stream.generate(() -> side(hosts, 1e5, hostNoise, blockNoise)
                                .ratioTo(side(hosts, 1e5 * ratio, hostNoise, blockNoise), 0.05))
                        .limit(TRIALS)
                        .filter(interval -> interval.low() > Metric.COST_PER_POLL.tolerance(1))
                        .count()
                / (double) TRIALS;
    }

    @ParameterizedTest
    @CsvSource({"1, 0.05, 0.3", "2, 0.05, 0.05", "2, 0.3, 0.05", "5, 0.3, 0.3", "50, 0.5, 0.1"})
    void noiseAloneIsRarelyCalledARegression(int hosts, double hostNoise, double blockNoise) {
        assertThat(regressedShare(hosts, 1, hostNoise, blockNoise)).isLessThan(0.05);
    }

    @ParameterizedTest
    @CsvSource({"2, 2", "20, 1.3"})
    void aRealRiseIsFound(int hosts, double ratio) {
        assertThat(regressedShare(hosts, ratio, 0.1, 0.1)).isGreaterThan(0.95);
    }
}
