package dev.pollwatch.pipeline;

import dev.pollwatch.diagnose.Digest;
import dev.pollwatch.diagnose.ProcessReducer;
import dev.pollwatch.diagnose.Rules;
import dev.pollwatch.segment.Anomaly;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.segment.SegmentReport;
import dev.pollwatch.segment.StepPart;
import dev.pollwatch.timeline.HoldLimits;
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

/** Keyed by timeline: puts a process's steps in order, and runs its {@link Sequencer}. */
public final class ProcessStage implements Stage<StepPart> {
    private final Sequencer sequencer;
    private final ProcessReducer reducer;

    /** One reader normally sends all of a process's steps, but after a restore two may. */
    private final TreeMap<Long, Deque<StepPart>> early = new TreeMap<>();

    private long nextStep;
    private boolean finished;

    public ProcessStage(long timeline, Rules rules, HoldLimits limits) {
        this.sequencer = new Sequencer(timeline, limits);
        this.reducer = new ProcessReducer(rules);
    }

    @Override
    public void accept(StepPart arrived, Outbox out) {
        hold(arrived);
        Sequencer.Output output = new Dispatch(out);
        for (Deque<StepPart> due; (due = early.remove(nextStep)) != null; ) {
            for (StepPart part; (part = due.poll()) != null; ) {
                sequencer.accept(part, output);
                if (part.body() instanceof StepPart.Closing closing) {
                    nextStep++;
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
        out.i64(nextStep)
                .list(early.values().stream().flatMap(Deque::stream).toList(), StepPart::write);
    }

    @Override
    public void restore(WireReader in) {
        sequencer.restore(in);
        reducer.restore(in);
        nextStep = in.i64();
        in.each(() -> hold(StepPart.read(in)));
    }

    private void hold(StepPart part) {
        if (part.step() < nextStep) {
            throw new IllegalStateException(
                    "step " + part.step() + " of timeline " + part.timeline() + " came twice");
        }
        early.computeIfAbsent(part.step(), step -> new ArrayDeque<>()).add(part);
    }

    private final class Dispatch implements Sequencer.Output {
        private final Outbox out;

        Dispatch(Outbox out) {
            this.out = out;
        }

        @Override
        public void opened(long step, StepPart.Opening opening, SegmentReport report) {
            reducer.opened(step, opening, report);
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
                Round round, ProcessView view, EventBlock events, int workers, boolean closesStep) {
            out.released(round, view, events);
            Digest digest = reducer.released(round, view, events, workers, closesStep);
            if (digest != null) {
                out.toDiagnoser(digest);
            }
        }
    }
}
