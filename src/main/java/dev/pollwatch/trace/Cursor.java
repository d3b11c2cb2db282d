package dev.pollwatch.trace;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;

/** A position in a trace's bytes. Every read is checked against the end. */
final class Cursor {
    static final int MAX_NESTING = 64;

    private static final long CONTINUATION_BITS = 0x8080808080808080L;
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    final byte[] data;
    final int limit;
    int position;

    Cursor(byte[] data, int position, int limit) {
        this.data = data;
        this.position = position;
        this.limit = limit;
    }

    static int intAt(byte[] data, int position) {
        return (int) INT.get(data, position);
    }

    static long longAt(byte[] data, int position) {
        return (long) LONG.get(data, position);
    }

    /** The length of the varint that these eight bytes begin, or 9 if it is longer than they. */
    static int varintBytes(long word) {
        return (Long.numberOfTrailingZeros(~word & CONTINUATION_BITS) >>> 3) + 1;
    }

    /** Squeezes out the continuation bits without a branch, since lengths are unpredictable. */
    static long varint(long word, int bytes) {
        long bits = word & ~CONTINUATION_BITS & (-1L >>> (64 - 8 * bytes));
        bits = (bits & 0x007F007F007F007FL) | (bits & 0x7F007F007F007F00L) >>> 1;
        bits = (bits & 0x00003FFF00003FFFL) | (bits & 0x3FFF00003FFF0000L) >>> 2;
        return (bits & 0x000000000FFFFFFFL) | (bits & 0x0FFFFFFF00000000L) >>> 4;
    }

    /** A second cursor on the same bytes. */
    Cursor at(int otherPosition) {
        return new Cursor(data, otherPosition, limit);
    }

    /** Steps over bytes, and returns where they began. */
    int skip(long bytes) {
        if (bytes > limit - position) {
            throw new TraceException(Damage.Kind.TRUNCATED, "the data ends inside the frame");
        }
        int start = position;
        position += (int) bytes;
        return start;
    }

    int u8() {
        return data[skip(1)] & 0xFF;
    }

    int u16() {
        int at = skip(2);
        return (data[at] & 0xFF) | (data[at + 1] & 0xFF) << 8;
    }

    int u24() {
        return u16() | u8() << 16;
    }

    long u32() {
        return Integer.toUnsignedLong(intAt(data, skip(4)));
    }

    long u64() {
        return longAt(data, skip(8));
    }

    long varint() {
        if (position <= limit - Long.BYTES - 2) {
            long word = longAt(data, position);
            int bytes = varintBytes(word);
            if (bytes <= Long.BYTES) {
                position += bytes;
                return varint(word, bytes);
            } else if (data[position + Long.BYTES] >= 0) {
                // Most span ids take nine bytes.
                position += bytes;
                return varint(word, Long.BYTES) | (long) data[position - 1] << 56;
            }
        }
        return varintByteByByte();
    }

    private long varintByteByByte() {
        long value = 0;
        for (int shift = 0; shift < 70; shift += 7) {
            int next = u8();
            value |= (long) (next & 0x7F) << shift;
            if (next < 0x80) {
                return value;
            }
        }
        throw TraceException.corrupt("a varint is longer than 10 bytes");
    }

    String text(long bytes) {
        int start = skip(bytes);
        return new String(data, start, (int) bytes, StandardCharsets.UTF_8);
    }

    long[] addresses() {
        long depth = u32();
        int start = skip(depth * Long.BYTES);
        long[] addresses = new long[(int) depth];
        for (int i = 0; i < addresses.length; i++) {
            addresses[i] = longAt(data, start + i * Long.BYTES);
        }
        return addresses;
    }

    int typeByte() {
        int type = u8();
        if (!FieldType.isKnown(type)) {
            throw TraceException.corrupt(
                    "unknown field type 0x" + HexFormat.of().toHexDigits((byte) type));
        }
        return type;
    }

    /** Reads the presence byte if the type has one, and says whether a value follows. */
    boolean present(int type) {
        return (type & FieldType.OPTIONAL) == 0 || u8() != 0;
    }

    /**
     * Steps over a value that is present. Returns a number or a pool id as it is, and for anything else the position
     * where it began.
     */
    long value(int type, int depth) {
        int start = position;
        switch (FieldType.base(type)) {
            case FieldType.VARINT -> {
                return varint();
            }
            case FieldType.U8, FieldType.BOOL -> {
                return u8();
            }
            case FieldType.U16 -> {
                return u16();
            }
            case FieldType.U32, FieldType.POOLED_STRING, FieldType.POOLED_STACK -> {
                return u32();
            }
            case FieldType.I64, FieldType.F64 -> {
                return u64();
            }
            case FieldType.STRING, FieldType.BYTES -> skip(u32());
            case FieldType.STACK -> skip(u32() * Long.BYTES);
            case FieldType.STRING_MAP -> {
                for (long left = 2 * u32(); left > 0; left--) {
                    skip(u32());
                }
            }
            case FieldType.LIST -> skipItems(u32(), depth + 1);
            default -> skipItems(2 * u32(), depth + 1);
        }
        return start;
    }

    private void skipItems(long count, int depth) {
        if (depth > MAX_NESTING) {
            throw TraceException.corrupt("values nest more than " + MAX_NESTING + " deep");
        }
        for (long left = count; left > 0; left--) {
            int type = typeByte();
            if (present(type)) {
                value(type, depth);
            }
        }
    }
}
