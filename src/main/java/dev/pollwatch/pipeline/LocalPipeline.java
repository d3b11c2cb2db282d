package dev.pollwatch.pipeline;

import dev.pollwatch.diagnose.Digest;
import dev.pollwatch.diagnose.Rules;
import dev.pollwatch.segment.StepPart;
import dev.pollwatch.timeline.HoldLimits;
import dev.pollwatch.timeline.ShardInput;
import dev.pollwatch.timeline.WorkerWork;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/**
 * The job's stages on the calling thread, without Flink. Override the result methods to receive
 * them; an override of a method that routes work must call this one's too.
 */
public abstract class LocalPipeline implements Outbox {
    private final Rules rules;
    private final HoldLimits limits;
    private final Map<Long, Stage<StepPart>> processes = new HashMap<>();
    private final Map<Long, Stage<WorkerWork>> workers = new HashMap<>();
    private final Map<Long, Stage<ShardInput>> shards = new HashMap<>();
    private final Map<Long, Stage<Digest>> diagnosers = new HashMap<>();

    protected LocalPipeline(Rules rules, HoldLimits limits) {
        this.rules = rules;
        this.limits = limits;
    }

    public final void accept(StepPart part) {
        deliver(
                processes,
                part.timeline(),
                () -> new ProcessStage(part.timeline(), rules, limits),
                part);
    }

    @Override
    public void toWorker(WorkerWork work) {
        deliver(workers, work.key(), () -> new WorkerStage(rules), work);
    }

    @Override
    public void toShard(ShardInput input) {
        deliver(shards, input.key(), () -> new ShardStage(rules), input);
    }

    @Override
    public void toDiagnoser(Digest digest) {
        deliver(diagnosers, digest.timeline(), () -> new DiagnoseStage(rules), digest);
    }

    /** Hands a message to its key's stage, which is made on demand and dropped when finished. */
    protected <M> void deliver(
            Map<Long, Stage<M>> stages, long key, Supplier<Stage<M>> create, M message) {
        Stage<M> stage = stages.computeIfAbsent(key, unseen -> create.get());
        stage.accept(message, this);
        if (stage.isFinished()) {
            stages.remove(key);
        }
    }
}
