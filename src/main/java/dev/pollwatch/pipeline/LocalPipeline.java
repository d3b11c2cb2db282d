package dev.pollwatch.pipeline;

import dev.pollwatch.config.HoldLimits;
import dev.pollwatch.config.Rules;
import dev.pollwatch.segment.SplitPart;
import dev.pollwatch.stats.PartialStats;
import dev.pollwatch.timeline.ShardInput;
import dev.pollwatch.timeline.WorkerWork;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/**
 * The job's stages on the calling thread, without Flink. Override the result methods to receive
 * them; an override of a method that routes work must call this one's too.
 */
public abstract class LocalPipeline implements StageOutput {
    private final Rules rules;
    private final HoldLimits limits;
    private final Map<Long, Stage<SplitPart>> processes = new HashMap<>();
    private final Map<Long, Stage<WorkerWork>> workers = new HashMap<>();
    private final Map<Long, Stage<ShardInput>> shards = new HashMap<>();
    private final Map<Long, Stage<PartialStats>> diagnosers = new HashMap<>();

    protected LocalPipeline(Rules rules, HoldLimits limits) {
        this.rules = rules;
        this.limits = limits;
    }

    public final void accept(SplitPart part) {
        deliver(
                processes,
                part.timeline(),
                () -> new SequenceStage(part.timeline(), rules, limits),
                part);
    }

    @Override
    public void toWorker(WorkerWork work) {
        deliver(workers, work.key(), () -> new WorkerStage(rules), work);
    }

    @Override
    public void toShard(ShardInput input) {
        deliver(shards, input.key(), () -> new TaskStage(rules), input);
    }

    @Override
    public void toDiagnoser(PartialStats partial) {
        deliver(diagnosers, partial.timeline(), () -> new FindingsStage(rules), partial);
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
