package dev.pollwatch.pipeline;

import dev.pollwatch.config.HoldLimits;
import dev.pollwatch.config.Rules;
import dev.pollwatch.segment.Anomaly;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.segment.SegmentReport;
import dev.pollwatch.segment.SplitPart;
import dev.pollwatch.stats.PartialStats;
import dev.pollwatch.stats.ProcessReducer;
import dev.pollwatch.timeline.ProcessView;
import dev.pollwatch.timeline.Round;
import dev.pollwatch.timeline.Sequencer;
import dev.pollwatch.timeline.ShardWork;
import dev.pollwatch.timeline.WorkerWork;
import dev.pollwatch.trace.EventBlock;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.TreeMap;

/** Keyed by timeline: puts a process's splits in order, and runs its {@link Sequencer}. */
public final class SequenceStage implements Stage<SplitPart> {
    private final Sequencer sequencer;
    private final ProcessReducer reducer;

    /** One reader normally sends all of a process's splits, but after a restore two may. */
    private final TreeMap<Long, Deque<SplitPart>> early = new TreeMap<>();

    private long nextSplit;
    private boolean finished;

    public SequenceStage(long timeline, Rules rules, HoldLimits limits) {
        this.sequencer = new Sequencer(timeline, limits);
        this.reducer = new ProcessReducer(rules);
    }

    @Override
    public void accept(SplitPart arrived, StageOutput out) {
        hold(arrived);
        Sequencer.Output output = new Dispatch(out);
        for (Deque<SplitPart> due; (due = early.remove(nextSplit)) != null; ) {
            for (SplitPart part; (part = due.poll()) != null; ) {
                sequencer.accept(part, output);
                if (part.body() instanceof SplitPart.Closing closing) {
                    nextSplit++;
                    finished = closing.ending() == Ending.END;
                }
            }
        }
    }

    @Override
    public boolean isFinished() {
        return finished;
    }

    @Override
    public void write(WireWriter out) {
        sequencer.write(out);
        reducer.write(out);
        out.i64(nextSplit)
                .list(early.values().stream().flatMap(Deque::stream).toList(), SplitPart::write);
    }

    @Override
    public void restore(WireReader in) {
        sequencer.restore(in);
        reducer.restore(in);
        nextSplit = in.i64();
        in.each(() -> hold(SplitPart.read(in)));
    }

    private void hold(SplitPart part) {
        if (part.split() < nextSplit) {
            throw new IllegalStateException(
                    "split " + part.split() + " of timeline " + part.timeline() + " came twice");
        }
        early.computeIfAbsent(part.split(), split -> new ArrayDeque<>()).add(part);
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
            reducer.anomaly(anomaly, count);
        }

        @Override
        public void toWorker(WorkerWork work) {
            out.toWorker(work);
        }

        @Override
        public void toShard(ShardWork work) {
            out.toShard(work);
        }

        @Override
        public void released(
                Round round,
                ProcessView view,
                EventBlock events,
                int workers,
                boolean closesSplit) {
            out.released(round, view, events);
            PartialStats partial = reducer.released(round, view, events, workers, closesSplit);
            if (partial != null) {
                out.toDiagnoser(partial);
            }
        }
    }
}
