package dev.pollwatch.job.stages;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.ingest.segment.ChainRecord;
import dev.pollwatch.ingest.segment.TimelineKey;
import dev.pollwatch.rebuild.pass.Cutoffs;
import dev.pollwatch.rebuild.pass.Pass;
import dev.pollwatch.rebuild.pass.PollReducer;
import dev.pollwatch.rebuild.pass.Progress;
import dev.pollwatch.rebuild.pass.Routes;
import dev.pollwatch.rebuild.polls.OpenPoll;
import dev.pollwatch.rebuild.polls.Round;
import dev.pollwatch.rebuild.polls.RoundEvents;
import dev.pollwatch.rebuild.polls.RowBuilder;
import dev.pollwatch.rebuild.polls.WorkerEvents;
import dev.pollwatch.rebuild.requests.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One round on its way down the chain. The sequence stage first sends each worker and each task shard its share, and
 * they add their results here. Then the batch itself follows, for the stages that are keyed by process.
 */
public final class Batch implements ChainRecord {
    private final RoundEvents events;
    private final Cutoffs cutoffs;
    private final Pass pass;
    private final PollReducer reducer;
    private final @Nullable Progress progress;
    private final List<OpenPoll> openPolls = new ArrayList<>();
    private @Nullable RowBuilder rows;
    private @Nullable Routes routes;
    private List<Span> spans = List.of();

    /** A worker's share. */
    public record OfWorker(Batch batch, WorkerEvents events) implements ChainRecord {
        @Override
        public TimelineKey key() {
            return new TimelineKey(batch.round().timeline(), events.worker());
        }
    }

    /** A task shard's share. */
    public record OfShard(Batch batch, int shard) implements ChainRecord {
        @Override
        public TimelineKey key() {
            return new TimelineKey(batch.round().timeline(), shard);
        }
    }

    Batch(RoundEvents events, Settings settings, Cutoffs cutoffs, Pass pass, @Nullable Progress progress) {
        this.events = events;
        this.cutoffs = cutoffs;
        this.pass = pass;
        this.reducer = new PollReducer(settings, cutoffs, events.view(), pass);
        this.progress = progress;
    }

    @Override
    public TimelineKey key() {
        return TimelineKey.of(round().timeline());
    }

    public Round round() {
        return events.round();
    }

    public RoundEvents events() {
        return events;
    }

    public Pass pass() {
        return pass;
    }

    /** The polls that closed in this round, shard after shard, and the samples that are settled. */
    public RowBuilder rows() {
        // Made on demand, since only the workers can tell how many rows there will be.
        if (rows == null) {
            rows = new RowBuilder(events, pass.anomalies);
        }
        return rows;
    }

    /** The polls that are open at the end of this round. */
    public List<OpenPoll> openPolls() {
        return openPolls;
    }

    /** The routes of this round's polls, closed and open. Known from the span stage on. */
    public Routes routes() {
        return Objects.requireNonNull(routes);
    }

    /** The spans to write. */
    List<Span> spans() {
        return spans;
    }

    void addSpans(List<Span> rowsToWrite, Routes known) {
        spans = rowsToWrite;
        routes = known;
    }

    Cutoffs cutoffs() {
        return cutoffs;
    }

    PollReducer reducer() {
        return reducer;
    }

    /** Null unless the round ends a pass. */
    @Nullable
    Progress progress() {
        return progress;
    }

    void recycle() {
        rows().polls().recycle();
        rows().samples().recycle();
    }
}
