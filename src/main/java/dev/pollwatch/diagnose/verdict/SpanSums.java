package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.store.table.Row;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;

/** Some spans: how many, the sums of their parts, and the windows that they began in. */
final class SpanSums {
    private static final List<Part> PARTS = List.of(Part.values());

    long spans;
    long startNs = Long.MAX_VALUE;
    long endNs = Long.MIN_VALUE;
    private long[] partsNs = new long[PARTS.size()];

    static SpanSums of(Row window) {
        SpanSums sums = new SpanSums();
        sums.spans = window.number("spans");
        sums.startNs = window.number("window_start_ns");
        sums.endNs = sums.startNs + window.number("window_ns");
        Arrays.setAll(sums.partsNs, part -> window.number(PARTS.get(part).column()));
        return sums;
    }

    static SpanSums of(Collection<SpanSums> all) {
        SpanSums total = new SpanSums();
        all.forEach(total::add);
        return total;
    }

    SpanSums add(SpanSums other) {
        spans += other.spans;
        startNs = Math.min(startNs, other.startNs);
        endNs = Math.max(endNs, other.endNs);
        Arrays.setAll(partsNs, part -> partsNs[part] + other.partsNs[part]);
        return this;
    }

    long ns(Part part) {
        return partsNs[PARTS.indexOf(part)];
    }

    long elapsedNs() {
        return Arrays.stream(partsNs).sum();
    }

    void write(WireWriter out) {
        out.i64(spans).i64(startNs).i64(endNs).i64s(partsNs);
    }

    static SpanSums read(WireReader in) {
        SpanSums sums = new SpanSums();
        sums.spans = in.i64();
        sums.startNs = in.i64();
        sums.endNs = in.i64();
        sums.partsNs = in.i64s();
        return sums;
    }
}
