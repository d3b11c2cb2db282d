package dev.pollwatch.job.serial;

import dev.pollwatch.segment.StepPart;
import dev.pollwatch.table.Row;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import org.jspecify.annotations.Nullable;

/** What a reader emits: a part of a step, or a row that needs no timeline. */
public record SourceItem(@Nullable StepPart part, @Nullable Row row) {

    void write(WireWriter out) {
        out.optional(part, StepPart::write).optional(row, Row::write);
    }

    static SourceItem read(WireReader in) {
        return new SourceItem(in.optional(StepPart::read), in.optional(Row::read));
    }
}
