package dev.pollwatch.base.wire;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ArrayPoolTest {
    @Test
    void anArrayIsLongEnoughAndWastesAtMostAFifth() {
        for (int length = 0; length < 140_000; length += 1 + length / 100) {
            int[] array = ArrayPool.ints(length);
            assertThat(array.length).isBetween(length, length + length / 4);
            ArrayPool.recycle(array);
        }
    }

    @Test
    void aRecycledArrayIsLentOnce() {
        long[] array = ArrayPool.longs(1000);
        ArrayPool.recycle(array);

        assertThat(ArrayPool.longs(1000)).isSameAs(array);
        assertThat(ArrayPool.longs(1000)).isNotSameAs(array);
    }

    @Test
    void anArrayFromElsewhereIsNeverLentForMoreThanItHolds() {
        ArrayPool.recycle(new long[1025]);

        assertThat(ArrayPool.longs(1024)).hasSize(1024);
        assertThat(ArrayPool.longs(1100).length).isGreaterThanOrEqualTo(1100);
    }
}
