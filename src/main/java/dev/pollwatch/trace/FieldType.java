package dev.pollwatch.trace;

/** The type bytes of dial9's wire format. */
public final class FieldType {
    public static final int I64 = 1;
    public static final int F64 = 2;
    public static final int BOOL = 3;
    public static final int STRING = 4;
    public static final int BYTES = 5;
    public static final int POOLED_STACK = 6;
    public static final int POOLED_STRING = 7;
    public static final int STACK = 8;
    public static final int VARINT = 9;
    public static final int STRING_MAP = 10;
    public static final int U8 = 11;
    public static final int U16 = 12;
    public static final int U32 = 13;
    public static final int LIST = 14;
    public static final int MAP = 15;

    /** Set on a type whose value is behind a presence byte. */
    public static final int OPTIONAL = 0x80;

    private FieldType() {}

    static int base(int type) {
        return type & ~OPTIONAL;
    }

    static boolean isKnown(int type) {
        return base(type) >= I64 && base(type) <= MAP;
    }

    static boolean isText(int type) {
        return base(type) == STRING || base(type) == POOLED_STRING;
    }

    static boolean isScalar(int type) {
        return isInteger(type) || isText(type) || base(type) == F64;
    }

    static boolean isStack(int type) {
        return base(type) == STACK || base(type) == POOLED_STACK;
    }

    static boolean isInteger(int type) {
        return switch (base(type)) {
            case I64, BOOL, VARINT, U8, U16, U32 -> true;
            default -> false;
        };
    }
}
