package dev.pollwatch.rebuild.polls;

/** The reference of a named event after sequencing: its name's number, and a tag of its segment. */
public final class LocationRef {
    static final int NAME_BITS = 20;

    private LocationRef() {}

    static int of(int name, long split) {
        return name | tagOfSplit(split) << NAME_BITS;
    }

    public static int name(int origin) {
        return origin & ((1 << NAME_BITS) - 1);
    }

    public static int segmentTag(int origin) {
        return origin >>> NAME_BITS;
    }

    public static int tagOfSplit(long split) {
        return (int) split & ((1 << (Integer.SIZE - NAME_BITS)) - 1);
    }
}
