package dev.pollwatch.pipeline;

import dev.pollwatch.diagnose.Diagnoser;
import dev.pollwatch.diagnose.Digest;
import dev.pollwatch.timeline.ProcessView;
import dev.pollwatch.timeline.Round;
import dev.pollwatch.timeline.ShardInput;
import dev.pollwatch.timeline.WorkerWork;
import dev.pollwatch.trace.EventBlock;

/** Everything that stages send: work for each other, and the results. */
public interface Outbox extends Diagnoser.Output {

    void toWorker(WorkerWork work);

    void toShard(ShardInput input);

    void toDiagnoser(Digest digest);

    /** Shows each round's events in the order of the timeline. */
    default void released(Round round, ProcessView view, EventBlock events) {}
}
