package dev.pollwatch.pipeline;

import dev.pollwatch.config.Rules;
import dev.pollwatch.segment.Ending;
import dev.pollwatch.stats.WorkerReducer;
import dev.pollwatch.timeline.PollAssembler;
import dev.pollwatch.timeline.PollMarks;
import dev.pollwatch.timeline.WorkerPeriods;
import dev.pollwatch.timeline.WorkerWork;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/** Keyed by timeline and worker: holds the open poll and the last park. */
public final class WorkerStage implements Stage<WorkerWork> {
    private final PollAssembler polls = new PollAssembler();
    private final WorkerPeriods periods = new WorkerPeriods();
    private final WorkerReducer reducer;
    private boolean finished;

    public WorkerStage(Rules rules) {
        this.reducer = new WorkerReducer(rules);
    }

    @Override
    public void accept(WorkerWork work, StageOutput out) {
        for (PollMarks marks : polls.assemble(work, reducer.anomalies())) {
            out.toShard(marks);
        }
        periods.follow(work, reducer.listener(work));
        if (work.round().reports()) {
            out.toDiagnoser(reducer.report(work.round()));
        }
        work.recycle();
        finished = work.round().ending().atLeast(Ending.BREAK);
    }

    @Override
    public boolean isFinished() {
        return finished;
    }

    @Override
    public void write(WireWriter out) {
        polls.write(out);
        periods.write(out);
        reducer.write(out);
    }

    @Override
    public void restore(WireReader in) {
        polls.restore(in);
        periods.restore(in);
        reducer.restore(in);
    }
}
