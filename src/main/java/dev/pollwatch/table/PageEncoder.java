package dev.pollwatch.table;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Parquet's value encodings over whole arrays. parquet-java's own writers take a value at a time,
 * and are several times slower.
 */
final class PageEncoder {
    private static final VarHandle LONG =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INT =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int BLOCK = 128;
    private static final int MINIBLOCK = 32;

    private final long[] deltas = new long[BLOCK];
    private byte[] bytes = new byte[0];
    private int size;

    /** Starts a page of at most this many values. */
    void reset(int values) {
        size = 0;
        // A value, its level and its share of a block's header take less than twelve bytes.
        int most = 12 * (values + BLOCK);
        if (bytes.length < most) {
            bytes = new byte[most];
        }
    }

    byte[] bytes() {
        return bytes;
    }

    int size() {
        return size;
    }

    /** Definition levels of 0 and 1, behind their length. */
    void levels(long[] defined, int count) {
        int lengthAt = size;
        size += Integer.BYTES;
        runOrPacked(defined, count, 1);
        INT.set(bytes, lengthAt, size - lengthAt - Integer.BYTES);
    }

    /** RLE_DICTIONARY. Widths that fill whole bytes evenly leave zstd the most to take out. */
    void codes(long[] codes, int count, int dictionarySize) {
        int needed = Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(dictionarySize - 1, 1));
        int width = needed > 16 ? 24 : Integer.highestOneBit(2 * needed - 1);
        bytes[size++] = (byte) width;
        runOrPacked(codes, count, width);
    }

    /** PLAIN booleans. */
    void bits(long[] values, int count) {
        pack(values, 0, count, 1);
    }

    /** DELTA_BINARY_PACKED. */
    void deltas(long[] values, int count) {
        varint(BLOCK);
        varint(BLOCK / MINIBLOCK);
        varint(count);
        zigzag(count == 0 ? 0 : values[0]);
        for (int from = 1; from < count; from += BLOCK) {
            int length = Math.min(BLOCK, count - from);
            long least = Long.MAX_VALUE;
            for (int i = 0; i < length; i++) {
                deltas[i] = values[from + i] - values[from + i - 1];
                least = Math.min(least, deltas[i]);
            }
            Arrays.fill(deltas, length, BLOCK, least);
            zigzag(least);
            int widthAt = size;
            INT.set(bytes, widthAt, 0);
            size += BLOCK / MINIBLOCK;
            for (int start = 0; start < length; start += MINIBLOCK) {
                long used = 0;
                for (int i = start; i < start + MINIBLOCK; i++) {
                    deltas[i] -= least;
                    used |= deltas[i];
                }
                int width = Long.SIZE - Long.numberOfLeadingZeros(used);
                bytes[widthAt++] = (byte) width;
                pack(deltas, start, MINIBLOCK, width);
            }
        }
    }

    /** The RLE and bit-packing hybrid, as one run of either sort: zstd finds the shorter runs. */
    private void runOrPacked(long[] values, int count, int width) {
        if (ColumnChunk.isConstant(values, 0, count)) {
            varint((long) count << 1);
            LONG.set(bytes, size, values[0]);
            size += (width + 7) / 8;
        } else if (count > 0) {
            int groups = (count + 7) / 8;
            varint((long) groups << 1 | 1);
            int end = size + groups * width;
            pack(values, 0, count, width);
            Arrays.fill(bytes, size, end, (byte) 0);
            size = end;
        }
    }

    private void pack(long[] values, int from, int count, int width) {
        byte[] out = bytes;
        int at = size;
        long word = 0;
        int bits = 0;
        for (int i = from; i < from + count; i++) {
            word |= values[i] << bits;
            bits += width;
            if (bits >= Long.SIZE) {
                LONG.set(out, at, word);
                at += Long.BYTES;
                bits -= Long.SIZE;
                word = bits == 0 ? 0 : values[i] >>> (width - bits);
            }
        }
        LONG.set(out, at, word);
        size = at + (bits + 7) / 8;
    }

    private void zigzag(long value) {
        varint(value << 1 ^ value >> 63);
    }

    private void varint(long value) {
        long rest = value;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            bytes[size++] = (byte) (rest | 0x80);
        }
        bytes[size++] = (byte) rest;
    }
}
