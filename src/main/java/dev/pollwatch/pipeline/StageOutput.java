package dev.pollwatch.pipeline;

import dev.pollwatch.findings.Diagnoser;
import dev.pollwatch.stats.PartialStats;
import dev.pollwatch.timeline.ProcessView;
import dev.pollwatch.timeline.Round;
import dev.pollwatch.timeline.ShardInput;
import dev.pollwatch.timeline.WorkerWork;
import dev.pollwatch.trace.EventBlock;

/** Everything that stages send: work for each other, and the results. */
public interface StageOutput extends Diagnoser.Output {

    void toWorker(WorkerWork work);

    void toShard(ShardInput input);

    void toDiagnoser(PartialStats partial);

    /** Shows each round's events in the order of the timeline. */
    default void released(Round round, ProcessView view, EventBlock events) {}
}
