package dev.pollwatch.summary;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LadderTest {
    @Test
    void itCountsWhatAListDoesThroughSumsAndBytes() {
        SplittableRandom random = new SplittableRandom(1);
        for (int run = 0; run < 200; run++) {
            long[] all = random.doubles(1 + random.nextInt(50), 0, 30)
                    .mapToLong(log -> (long) Math.exp(log))
                    .toArray();
            long times = 1L << random.nextInt(22);
            Ladder odd = new Ladder();
            Ladder even = new Ladder();
            IntStream.range(0, all.length).forEach(i -> (i % 2 == 0 ? even : odd).add(all[i], times));
            Ladder sum = new WireReader(WireWriter.bytesOf(new Ladder().add(odd).add(even))).whole(Ladder.class);

            for (int rung = 0; rung < 180; rung++) {
                long limitNs = Ladder.limitNs(rung);
                assertThat(sum.from(rung))
                        .isEqualTo(times
                                * Arrays.stream(all).filter(ns -> ns >= limitNs).count());
                assertThat(sum.sumNsFrom(rung))
                        .isEqualTo(new Ladder().add(even).add(odd).sumNsFrom(rung));
                assertThat(new Ladder().add(sum).remove(odd).from(rung)).isEqualTo(even.from(rung));
            }
        }
    }

    @Test
    void aTypicalTimeIsFinerThanItsRungs() {
        Ladder ladder = new Ladder();
        IntStream.range(0, 1000).forEach(i -> ladder.add(150_000_000 + 100_000L * i, 1));

        assertThat(ladder.typicalNsOfLongest(1)).isCloseTo(200_000_000, withinPercentage(2));
    }
}
