package dev.pollwatch.trace;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * The first 16 bytes of BLAKE3, as its specification defines it. An axum handler's stack has some 18 kB of names, and
 * commons-codec hashes so slowly that it took longer than the rest of the job.
 */
final class StackIds {
    private static final int ID_WORDS = 4;
    private static final int WORDS = 8;
    private static final int BLOCK_BYTES = 64;
    private static final int CHUNK_BYTES = 1024;

    private static final int CHUNK_START = 1;
    private static final int CHUNK_END = 2;
    private static final int PARENT = 4;
    private static final int ROOT = 8;

    private static final int[] IV = {
        0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A,
        0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19
    };

    /** The order in which each round takes the words of a block. */
    private static final int[][] ROUNDS = rounds(7, 2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8);

    private StackIds() {}

    /** In hex. */
    static String of(byte[] data, int length) {
        ByteBuffer id = ByteBuffer.allocate(ID_WORDS * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        id.asIntBuffer().put(subtree(data, 0, length, ROOT), 0, ID_WORDS);
        return HexFormat.of().formatHex(id.array());
    }

    /** The left side takes the largest power of two of chunks that leaves some for the right. */
    private static int[] subtree(byte[] data, int from, int to, int root) {
        if (to - from <= CHUNK_BYTES) {
            return chunk(data, from, to, root);
        }
        int middle = from + Integer.highestOneBit(to - from - 1);
        int[] children = Arrays.copyOf(subtree(data, from, middle, 0), 2 * WORDS);
        System.arraycopy(subtree(data, middle, to, 0), 0, children, WORDS, WORDS);
        int[] hash = IV.clone();
        compress(hash, children, 0, BLOCK_BYTES, PARENT | root);
        return hash;
    }

    private static int[] chunk(byte[] data, int from, int to, int root) {
        int[] hash = IV.clone();
        int[] block = new int[2 * WORDS];
        int at = from;
        int flags = CHUNK_START;
        for (; to - at > BLOCK_BYTES; at += BLOCK_BYTES, flags = 0) {
            for (int i = 0; i < block.length; i++) {
                block[i] = Cursor.intAt(data, at + i * Integer.BYTES);
            }
            compress(hash, block, from / CHUNK_BYTES, BLOCK_BYTES, flags);
        }
        // A byte at a time: JDK 17's optimising compiler misreads words from a small, padded copy.
        Arrays.fill(block, 0);
        for (int i = 0; i < to - at; i++) {
            block[i / Integer.BYTES] |= (data[at + i] & 0xFF) << (i % Integer.BYTES * Byte.SIZE);
        }
        compress(hash, block, from / CHUNK_BYTES, to - at, flags | CHUNK_END | root);
        return hash;
    }

    /** Every index into the state is a constant, so the compiler keeps it out of memory. */
    private static void compress(int[] hash, int[] block, int chunk, int length, int flags) {
        int[] state = {
            hash[0], hash[1], hash[2], hash[3], hash[4], hash[5], hash[6], hash[7], IV[0], IV[1], IV[2], IV[3], chunk,
            0, length, flags
        };
        for (int[] order : ROUNDS) {
            mix(state, 0, 4, 8, 12, block[order[0]], block[order[1]]);
            mix(state, 1, 5, 9, 13, block[order[2]], block[order[3]]);
            mix(state, 2, 6, 10, 14, block[order[4]], block[order[5]]);
            mix(state, 3, 7, 11, 15, block[order[6]], block[order[7]]);
            mix(state, 0, 5, 10, 15, block[order[8]], block[order[9]]);
            mix(state, 1, 6, 11, 12, block[order[10]], block[order[11]]);
            mix(state, 2, 7, 8, 13, block[order[12]], block[order[13]]);
            mix(state, 3, 4, 9, 14, block[order[14]], block[order[15]]);
        }
        hash[0] = state[0] ^ state[8];
        hash[1] = state[1] ^ state[9];
        hash[2] = state[2] ^ state[10];
        hash[3] = state[3] ^ state[11];
        hash[4] = state[4] ^ state[12];
        hash[5] = state[5] ^ state[13];
        hash[6] = state[6] ^ state[14];
        hash[7] = state[7] ^ state[15];
    }

    private static void mix(int[] state, int a, int b, int c, int d, int first, int second) {
        state[a] += state[b] + first;
        state[d] = Integer.rotateRight(state[d] ^ state[a], 16);
        state[c] += state[d];
        state[b] = Integer.rotateRight(state[b] ^ state[c], 12);
        state[a] += state[b] + second;
        state[d] = Integer.rotateRight(state[d] ^ state[a], 8);
        state[c] += state[d];
        state[b] = Integer.rotateRight(state[b] ^ state[c], 7);
    }

    private static int[][] rounds(int count, int... permutation) {
        int[][] rounds = new int[count][permutation.length];
        for (int round = 0; round < count; round++) {
            for (int i = 0; i < permutation.length; i++) {
                rounds[round][i] = round == 0 ? i : rounds[round - 1][permutation[i]];
            }
        }
        return rounds;
    }
}
