package dev.pollwatch.summary;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class HistogramTest {
    @Test
    void theBucketsAreTheSameWhereverItBeginsAndHoweverItIsMerged() {
        Random random = new Random(1);
        for (int trial = 0; trial < 200; trial++) {
            Map<Long, Long> expected = new TreeMap<>();
            Histogram[] halves = {new Histogram(), new Histogram()};
            for (int left = random.nextInt(40); left > 0; left--) {
                long valueNs = random.nextLong() >>> 1 >>> random.nextInt(Long.SIZE);
                Histogram alone = new Histogram();
                alone.add(valueNs);
                long middleNs = alone.buckets().keySet().iterator().next();
                assertThat(Math.abs(middleNs - valueNs)).isLessThanOrEqualTo(valueNs / 64);
                expected.merge(middleNs, 1L, Long::sum);
                halves[left % 2].add(valueNs);
            }
            WireWriter out = new WireWriter();
            halves[0].write(out);
            Histogram merged = new Histogram();
            merged.restore(new WireReader(out.toByteArray()));
            merged.addAll(halves[1]);

            assertThat(List.copyOf(merged.buckets().entrySet())).isEqualTo(List.copyOf(expected.entrySet()));
        }
    }
}
