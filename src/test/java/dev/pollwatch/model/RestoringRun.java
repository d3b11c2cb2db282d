package dev.pollwatch.model;

import dev.pollwatch.config.HoldLimits;
import dev.pollwatch.config.Rules;
import dev.pollwatch.pipeline.Stage;
import dev.pollwatch.stats.PartialStats;
import dev.pollwatch.support.LocalRun;
import dev.pollwatch.timeline.ShardInput;
import dev.pollwatch.timeline.WorkerWork;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireReader.Decoder;
import dev.pollwatch.wire.WireWriter;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A run in which nothing lasts from one message to the next but what was written to bytes. */
final class RestoringRun extends LocalRun {
    RestoringRun(Rules rules, HoldLimits limits) {
        super(rules, limits);
    }

    @Override
    protected <M> void deliver(
            Map<Long, Stage<M>> stages, long key, Supplier<Stage<M>> create, M message) {
        super.deliver(stages, key, create, message);
        stages.computeIfPresent(
                key,
                (same, stage) ->
                        copy(
                                stage::write,
                                in -> {
                                    Stage<M> restored = create.get();
                                    restored.restore(in);
                                    return restored;
                                }));
    }

    @Override
    public void toWorker(WorkerWork work) {
        super.toWorker(copy(work::write, WorkerWork::read));
    }

    @Override
    public void toShard(ShardInput input) {
        super.toShard(copy(out -> ShardInput.write(input, out), ShardInput::read));
    }

    @Override
    public void toDiagnoser(PartialStats digest) {
        super.toDiagnoser(copy(digest::write, PartialStats::read));
    }

    private static <T> T copy(Consumer<WireWriter> write, Decoder<T> read) {
        WireWriter out = new WireWriter();
        write.accept(out);
        return new WireReader(out.toByteArray()).whole(read);
    }
}
