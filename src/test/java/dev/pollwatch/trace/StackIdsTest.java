package dev.pollwatch.trace;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import org.apache.commons.codec.digest.Blake3;
import org.junit.jupiter.api.Test;

class StackIdsTest {
    @Test
    void agreeWithALibraryAroundEveryEdgeOfABlock() {
        byte[] data = new byte[34_000];
        new Random(1).nextBytes(data);
        for (int edge = 0; edge < data.length; edge += edge < 3072 ? 64 : 1024) {
            for (int length = Math.max(0, edge - 1); length <= edge + 1; length++) {
                assertThat(StackIds.of(data, length))
                        .as("%d bytes", length)
                        .isEqualTo(
                                HexFormat.of()
                                        .formatHex(
                                                Blake3.hash(Arrays.copyOf(data, length)), 0, 16));
            }
        }
    }
}
