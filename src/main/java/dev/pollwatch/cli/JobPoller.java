package dev.pollwatch.cli;

import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;

/** Shows an embedded job to an observer once a second, until it is closed. */
final class JobPoller implements AutoCloseable {
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(new ExecutorThreadFactory("pollwatch-poller"));
    private final Future<?> looks;

    JobPoller(MiniCluster cluster, JobID job, Consumer<AccessExecutionGraph> observer) {
        this.looks = timer.scheduleWithFixedDelay(() -> look(cluster, job, observer), 1, 1, TimeUnit.SECONDS);
    }

    private static void look(MiniCluster cluster, JobID job, Consumer<AccessExecutionGraph> observer) {
        AccessExecutionGraph graph =
                cluster.getExecutionGraph(job).exceptionally(busy -> null).join();
        if (graph != null) {
            observer.accept(graph);
        }
    }

    @Override
    public void close() {
        looks.cancel(false);
        timer.shutdown();
    }
}
