package dev.pollwatch.job.stages;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.rebuild.pass.WorkerReducer;
import dev.pollwatch.rebuild.polls.PollAssembler;
import dev.pollwatch.rebuild.polls.WorkerPeriods;

/** Keyed by process and worker: holds the open poll and the last park. */
final class WorkerStage implements Stage<Batch.OfWorker> {
    private static final int VERSION = 1;

    private final Settings settings;
    private final PollAssembler polls = new PollAssembler();
    private final WorkerPeriods periods = new WorkerPeriods();
    private boolean finished;

    WorkerStage(Settings settings) {
        this.settings = settings;
    }

    @Override
    public void accept(Batch.OfWorker share, StageOutput out) {
        Pass stats = share.batch().stats();
        polls.assemble(share.events(), stats.anomalies);
        periods.follow(share.events(), new WorkerReducer(settings, share.events(), stats));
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
