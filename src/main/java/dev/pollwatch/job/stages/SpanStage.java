package dev.pollwatch.job.stages;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.segment.Ending;
import dev.pollwatch.ingest.segment.SegmentFate;
import dev.pollwatch.rebuild.requests.AppTracker;
import dev.pollwatch.rebuild.requests.Span;
import java.util.List;
import java.util.Map;

/** Keyed by process: follows its spans, heap, waits and resources, and gives a batch its routes. */
final class SpanStage implements Stage<Batch> {
    private static final int VERSION = 1;

    private final AppTracker tracker;
    private boolean sawSegment;
    private boolean finished;

    SpanStage(Settings settings) {
        this.tracker = new AppTracker(settings);
    }

    @Override
    public void accept(Batch batch, StageOutput out) {
        if (!sawSegment) {
            noteFirstSegment(batch.stats().segments);
        }
        List<Span> spans =
                tracker.accept(
                        batch.events(),
                        batch.rows().polls(),
                        batch.rows().samples(),
                        batch.openPolls(),
                        batch.stats());
        batch.addSpans(spans, tracker.routes());
        out.forward(batch);
        tracker.endRound(batch.events());
        finished = batch.round().ending() == Ending.END;
    }

    /**
     * State that was upgraded from format 1 has timelines under way, and nothing for this stage.
     */
    private void noteFirstSegment(Map<Long, SegmentFate> bySplit) {
        bySplit.entrySet().stream()
                .findFirst()
                .ifPresent(
                        first -> {
                            sawSegment = true;
                            if (first.getKey() > 0) {
                                tracker.joinAt(first.getValue().segment().openedNs());
                            }
                        });
    }

    @Override
    public boolean isFinished() {
        return finished;
    }

    @Override
    public void write(WireWriter out) {
        out.part(VERSION, fields -> tracker.write(fields.flag(sawSegment)));
    }

    @Override
    public void restore(WireReader in) {
        in.restorePart(
                SpanStage.class,
                VERSION,
                version -> {
                    sawSegment = in.flag();
                    tracker.restore(in);
                });
    }
}
