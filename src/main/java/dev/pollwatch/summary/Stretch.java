package dev.pollwatch.summary;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;

/** A stretch of monotonic time. */
public record Stretch(long fromNs, long toNs) {
    private static final int VERSION = 1;

    public long lengthNs() {
        return toNs - fromNs;
    }

    public long overlapNs(long otherFromNs, long otherToNs) {
        long startNs = Math.max(fromNs, otherFromNs);
        long endNs = Math.min(toNs, otherToNs);
        return endNs > startNs ? endNs - startNs : 0;
    }

    public void write(WireWriter out) {
        out.part(VERSION, fields -> fields.i64(fromNs).i64(toNs));
    }

    public static Stretch read(WireReader in) {
        return in.part(Stretch.class, VERSION, version -> new Stretch(in.i64(), in.i64()));
    }
}
