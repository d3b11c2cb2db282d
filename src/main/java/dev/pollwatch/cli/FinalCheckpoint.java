package dev.pollwatch.cli;

import java.util.function.Consumer;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;

/**
 * Asks again for the checkpoint that ends a backfill. Flink asks only once, which fails if the checkpoint before has
 * just let some tasks finish. The job would then idle for a whole interval.
 */
final class FinalCheckpoint implements Consumer<AccessExecutionGraph> {
    private final Runnable trigger;
    private long failuresSeen;

    FinalCheckpoint(Runnable trigger) {
        this.trigger = trigger;
    }

    @Override
    public void accept(AccessExecutionGraph graph) {
        CheckpointStatsSnapshot checkpoints = graph.getCheckpointStatsSnapshot();
        if (checkpoints == null) {
            return;
        }
        boolean someTaskFinished = false;
        for (AccessExecutionVertex task : graph.getAllExecutionVertices()) {
            someTaskFinished |= task.getExecutionState() == ExecutionState.FINISHED;
        }
        observe(someTaskFinished, checkpoints.getCounts().getNumberOfFailedCheckpoints());
    }

    void observe(boolean someTaskFinished, long failures) {
        if (someTaskFinished && failures > failuresSeen) {
            failuresSeen = failures;
            trigger.run();
        }
    }
}
