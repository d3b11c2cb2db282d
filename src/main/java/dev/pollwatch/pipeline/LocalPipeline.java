package dev.pollwatch.pipeline;

import dev.pollwatch.config.HoldLimits;
import dev.pollwatch.config.Rules;
import dev.pollwatch.segment.ChainRecord;
import dev.pollwatch.segment.SplitPart;
import dev.pollwatch.segment.TimelineKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The job's stages on the calling thread, without Flink. A subclass receives the results. */
public abstract class LocalPipeline implements StageOutput {
    private final List<Link<?>> links = new ArrayList<>();

    /** The first link after the one that is running. */
    private int next;

    /** A stage of the chain with the state of all its keys. */
    protected record Link<R extends ChainRecord>(
            StageType<R> type, Map<TimelineKey, Stage<R>> stages) {}

    protected LocalPipeline(Rules rules, HoldLimits limits) {
        StageType.chain(rules, limits)
                .forEach(type -> links.add(new Link<>(type, new HashMap<>())));
    }

    public void accept(SplitPart part) {
        forward(part);
    }

    @Override
    public final void forward(ChainRecord record) {
        int from = next;
        while (!links.get(next).type.input().isInstance(record)) {
            next++;
        }
        deliver(links.get(next++), record);
        next = from;
    }

    protected final List<Link<?>> links() {
        return links;
    }

    private <R extends ChainRecord> void deliver(Link<R> link, ChainRecord record) {
        Stage<R> stage = link.stages.computeIfAbsent(record.key(), link.type.factory()::create);
        stage.accept(link.type.input().cast(record), this);
        if (stage.isFinished()) {
            link.stages.remove(record.key());
        }
    }
}
