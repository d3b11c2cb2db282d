package dev.pollwatch.job.stages;

import dev.pollwatch.base.config.HoldLimits;
import dev.pollwatch.base.config.Settings;
import dev.pollwatch.ingest.segment.ChainRecord;
import dev.pollwatch.ingest.segment.SplitPart;
import dev.pollwatch.ingest.segment.TimelineKey;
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
    protected record Link<R extends ChainRecord>(StageType<R> type, Map<TimelineKey, Stage<R>> stages) {}

    protected LocalPipeline(Settings settings, HoldLimits limits) {
        StageType.chain(settings, limits).forEach(type -> links.add(new Link<>(type, new HashMap<>())));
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
