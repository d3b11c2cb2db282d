package dev.pollwatch.pipeline;

import dev.pollwatch.config.HoldLimits;
import dev.pollwatch.config.Rules;
import dev.pollwatch.segment.Anomaly;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.segment.SegmentReport;
import dev.pollwatch.segment.SplitPart;
import dev.pollwatch.stats.PartialStats;
import dev.pollwatch.stats.ProcessReducer;
import dev.pollwatch.timeline.RoundEvents;
import dev.pollwatch.timeline.Sequencer;
import dev.pollwatch.timeline.TaskShard;
import dev.pollwatch.timeline.WorkerEvents;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;

/** Keyed by process: joins its segments into one timeline, and sends a {@link Batch} per round. */
final class SequenceStage implements Stage<SplitPart> {
    private static final int VERSION = 1;

    private final Rules rules;
    private final Sequencer sequencer;
    private final ProcessReducer reducer;

    /**
     * Splits that came before their turn. One reader sends all of a process's splits in order, but
     * in format 1 two could, and an upgraded checkpoint may still hold what overtook.
     */
    private final TreeMap<Long, List<SplitPart>> early = new TreeMap<>();

    private long nextSplit;
    private boolean finished;

    SequenceStage(long timeline, Rules rules, HoldLimits limits) {
        this.rules = rules;
        this.sequencer = new Sequencer(timeline, limits);
        this.reducer = new ProcessReducer(rules);
    }

    @Override
    public void accept(SplitPart part, StageOutput out) {
        if (part.split() != nextSplit) {
            hold(part.take());
            return;
        }
        sequencer.accept(part, new Dispatch(out));
        if (part.body() instanceof SplitPart.Closing closing) {
            finished = closing.ending() == Ending.END;
            List<SplitPart> due = early.remove(++nextSplit);
            if (due != null) {
                due.forEach(held -> accept(held, out));
            }
        }
    }

    @Override
    public boolean isFinished() {
        return finished;
    }

    @Override
    public void write(WireWriter out) {
        out.part(
                VERSION,
                fields -> {
                    sequencer.write(fields);
                    reducer.write(fields);
                    fields.i64(nextSplit)
                            .list(
                                    early.values().stream().flatMap(List::stream).toList(),
                                    SplitPart::write);
                });
    }

    @Override
    public void restore(WireReader in) {
        in.restorePart(
                SequenceStage.class,
                VERSION,
                version -> {
                    sequencer.restore(in);
                    reducer.restore(in);
                    nextSplit = in.i64();
                    in.each(() -> hold(SplitPart.read(in)));
                });
    }

    private void hold(SplitPart part) {
        if (part.split() < nextSplit) {
            throw new IllegalStateException(
                    "split " + part.split() + " of timeline " + part.timeline() + " came twice");
        }
        early.computeIfAbsent(part.split(), split -> new ArrayList<>()).add(part);
    }

    private final class Dispatch implements Sequencer.Output {
        private final StageOutput out;

        Dispatch(StageOutput out) {
            this.out = out;
        }

        @Override
        public void opened(long split, SplitPart.Opening opening, SegmentReport report) {
            reducer.opened(split, opening, report);
        }

        @Override
        public void anomaly(Anomaly anomaly, long count) {
            reducer.stats().anomalies.add(anomaly, count);
        }

        @Override
        public void released(RoundEvents events) {
            PartialStats stats = reducer.stats();
            Batch batch = new Batch(events, rules, stats, reducer.released(events));
            for (WorkerEvents worker : events.workers()) {
                out.forward(new Batch.OfWorker(batch, worker));
            }
            for (int shard = 0; shard < TaskShard.COUNT; shard++) {
                out.forward(new Batch.OfShard(batch, shard));
            }
            out.forward(batch);
            batch.recycle();
        }
    }
}
