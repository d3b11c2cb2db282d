package dev.pollwatch.cli;

import dev.pollwatch.diagnose.Human;
import java.io.PrintWriter;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.ErrorInfo;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;

/** Prints the cause when an embedded job restarts, since Flink's own log is off. */
final class RestartNotices implements AutoCloseable {
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(
                    new ExecutorThreadFactory("pollwatch-restarts"));
    private final PrintWriter err;
    private final Future<?> looks;
    private long toldOfMs;

    RestartNotices(MiniCluster cluster, JobID job, PrintWriter err) {
        this.err = err;
        this.looks =
                timer.scheduleWithFixedDelay(
                        () ->
                                tell(
                                        cluster.getExecutionGraph(job)
                                                .exceptionally(busy -> null)
                                                .join()),
                        1,
                        1,
                        TimeUnit.SECONDS);
    }

    private void tell(@Nullable AccessExecutionGraph graph) {
        if (graph == null
                || graph.getState() == JobStatus.FAILING
                || graph.getState().isTerminalState()) {
            return;
        }
        ErrorInfo failure = graph.getFailureInfo();
        if (failure != null && failure.getTimestamp() != toldOfMs) {
            toldOfMs = failure.getTimestamp();
            Throwable cause = failure.getException().deserializeError(getClass().getClassLoader());
            err.println(
                    "Restarting from the last checkpoint after "
                            + Human.printable(ExceptionUtils.getRootCauseMessage(cause)));
        }
    }

    @Override
    public void close() {
        looks.cancel(false);
        timer.shutdown();
    }
}
