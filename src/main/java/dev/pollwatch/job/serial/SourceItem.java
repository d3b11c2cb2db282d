package dev.pollwatch.job.serial;

import dev.pollwatch.segment.SplitPart;
import dev.pollwatch.table.Row;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import org.jspecify.annotations.Nullable;

/** What a reader emits: a part of a split, or a row that needs no timeline. */
public record SourceItem(@Nullable SplitPart part, @Nullable Row row) {

    void write(WireWriter out) {
        out.optional(part, SplitPart::write).optional(row, Row::write);
    }

    static SourceItem read(WireReader in) {
        return new SourceItem(in.optional(SplitPart::read), in.optional(Row::read));
    }
}
