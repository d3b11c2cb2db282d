package dev.pollwatch.pipeline;

import dev.pollwatch.findings.Diagnoser;
import dev.pollwatch.segment.ChainRecord;
import dev.pollwatch.span.SpanRows;

/** Where a stage sends records for later stages, and its results. */
public interface StageOutput extends Diagnoser.Output {
    void forward(ChainRecord record);

    default void spans(SpanRows spans) {}

    /** Shows each batch once every stage has added to it. */
    default void completed(Batch batch) {}
}
