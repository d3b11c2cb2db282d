package dev.pollwatch.pipeline;

import dev.pollwatch.config.Rules;
import dev.pollwatch.stats.PartialStats;
import dev.pollwatch.stats.WorkerReducer;
import dev.pollwatch.timeline.PollAssembler;
import dev.pollwatch.timeline.WorkerPeriods;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;

/** Keyed by process and worker: holds the open poll and the last park. */
final class WorkerStage implements Stage<Batch.OfWorker> {
    private static final int VERSION = 1;

    private final Rules rules;
    private final PollAssembler polls = new PollAssembler();
    private final WorkerPeriods periods = new WorkerPeriods();
    private boolean finished;

    WorkerStage(Rules rules) {
        this.rules = rules;
    }

    @Override
    public void accept(Batch.OfWorker share, StageOutput out) {
        PartialStats stats = share.batch().stats();
        polls.assemble(share.events(), stats.anomalies);
        periods.follow(share.events(), new WorkerReducer(rules, share.events(), stats));
        finished = share.events().isLast();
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
                    polls.write(fields);
                    periods.write(fields);
                });
    }

    @Override
    public void restore(WireReader in) {
        in.restorePart(
                WorkerStage.class,
                VERSION,
                version -> {
                    polls.restore(in);
                    periods.restore(in);
                });
    }
}
