package dev.pollwatch.job.serial;

import dev.pollwatch.ingest.segment.SplitPart;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.StackRows;
import org.jspecify.annotations.Nullable;

/** What a reader emits: a part of a split, or rows that need no timeline. */
public record SourceItem(
        @Nullable SplitPart part,
        @Nullable Row row,
        @Nullable StackRows stacks) {}
