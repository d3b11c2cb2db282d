package dev.pollwatch.job.serial;

import dev.pollwatch.segment.SplitPart;
import dev.pollwatch.table.Row;
import org.jspecify.annotations.Nullable;

/** What a reader emits: a part of a split, or a row that needs no timeline. */
public record SourceItem(@Nullable SplitPart part, @Nullable Row row) {}
