package dev.pollwatch.trace;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.commons.codec.digest.Blake3;
import org.junit.jupiter.api.Test;

class StackIdsTest {
    /** Enough for the optimising compiler to take over. */
    private static final int ROUNDS = 200;

    @Test
    void agreeWithALibraryAroundEveryEdgeOfABlock() {
        byte[] data = new byte[34_000];
        new Random(1).nextBytes(data);
        Map<Integer, String> ids = new TreeMap<>();
        for (int edge = 0; edge < data.length; edge += edge < 3072 ? 64 : 1024) {
            for (int length = Math.max(0, edge - 1); length <= edge + 1; length++) {
                byte[] hash = Blake3.hash(Arrays.copyOf(data, length));
                ids.put(length, HexFormat.of().formatHex(hash, 0, 16));
            }
        }

        for (int round = 0; round < ROUNDS; round++) {
            ids.forEach((length, id) -> assertThat(StackIds.of(data, length)).isEqualTo(id));
        }
    }
}
