package dev.pollwatch.diagnose.evidence;

import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.rebuild.pass.Routes;
import dev.pollwatch.rebuild.polls.RoundEvents;
import dev.pollwatch.rebuild.polls.RowBuilder;
import dev.pollwatch.summary.Window;

/**
 * Finds one kind of fault in one process. It declares the kind, with its rules, thresholds and wording, and it reads no
 * other detector, so their order does not matter. If it is {@link Stored}, its state is kept under the name of its
 * kind.
 */
public interface Detector {
    Kind kind();

    /** Sees every round of events. This is a hot path. */
    default void follow(RoundEvents events, RowBuilder rows, Routes routes, Thresholds thresholds) {}

    /** Sees what was gathered since the last pass, about once a second of event time. */
    default void pass(Context context) {}

    /** Sees each window as it closes. Late data makes a window close again, with only that part. */
    default void window(Window window, Context context) {}

    /** Sees what became of each segment, once all of it has been read. */
    default void segment(SegmentFate fate, Context context) {}

    /** Comes last in a pass after which the process is quiet, or its timeline breaks. By then no held poll is due. */
    default void flush(Context context) {}
}
