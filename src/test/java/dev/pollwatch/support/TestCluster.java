package dev.pollwatch.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pollwatch.base.config.Detail;
import dev.pollwatch.job.PollwatchJob;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.job.config.PollwatchOptions;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.HeartbeatManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.highavailability.nonha.embedded.HaLeadershipControl;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A Flink on loopback that runs the real job as a cluster would, and whose parts can be killed. */
public final class TestCluster implements AutoCloseable {
    private static final int SLOTS = 4;

    private final InMemoryReporter reporter = InMemoryReporter.create();
    private final MiniCluster cluster;
    private int taskManager;

    public TestCluster() throws Exception {
        Configuration options = new Configuration();
        options.set(RestOptions.BIND_ADDRESS, "127.0.0.1");
        options.set(RestOptions.BIND_PORT, "0");
        options.set(SecurityOptions.DELEGATION_TOKENS_ENABLED, false);
        options.set(HeartbeatManagerOptions.HEARTBEAT_TIMEOUT, Duration.ofMinutes(10));
        reporter.addToConfiguration(options);
        cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(options)
                .setCommonBindAddress("127.0.0.1")
                .setNumTaskManagers(1)
                .setNumSlotsPerTaskManager(2 * SLOTS)
                .setHaServices(MiniCluster.HaServices.WITH_LEADERSHIP_CONTROL)
                .build());
        cluster.start();
    }

    /** Options are {@code key=value}. */
    public Job backfill(Object input, Object out, String... options) throws Exception {
        return submit(false, input, out, options);
    }

    /** A watch that lists often, and stores what a backfill does. */
    public Job watch(Object input, Object out, String... options) throws Exception {
        return submit(true, input, out, options);
    }

    public void killTaskManager() throws Exception {
        cluster.terminateTaskManager(taskManager++).get();
        cluster.startTaskManager();
    }

    @Override
    public void close() throws IOException {
        cluster.closeAsync().join();
    }

    private Job submit(boolean continuous, Object input, Object out, String... given) throws Exception {
        Configuration options = new Configuration();
        options.set(PollwatchOptions.INPUT, List.of(input.toString()));
        options.set(PollwatchOptions.OUTPUT, out.toString());
        options.set(PollwatchOptions.DETAIL, Detail.ALL);
        options.set(PollwatchOptions.DISCOVERY_INTERVAL, Duration.ofMillis(100));
        options.set(PollwatchOptions.ALERT_FORMAT, PollwatchOptions.AlertFormat.NONE);
        options.set(CoreOptions.DEFAULT_PARALLELISM, 2);
        options.set(RestartStrategyOptions.RESTART_STRATEGY, "fixed-delay");
        options.set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS, 10);
        options.set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_DELAY, Duration.ofMillis(100));
        for (String option : given) {
            options.setString(option.split("=", 2)[0], option.split("=", 2)[1]);
        }
        JobSettings settings = JobSettings.of(options, continuous, false);
        options.addAll(PollwatchJob.flinkSettings(options, settings));
        StreamExecutionEnvironment env = new StreamExecutionEnvironment(options);
        PollwatchJob.build(env, settings);
        JobGraph graph = env.getStreamGraph().getJobGraph();
        graph.setSavepointRestoreSettings(SavepointRestoreSettings.fromConfiguration(options));
        return new Job(cluster.submitJob(graph).get().getJobID());
    }

    /** A job that has been submitted. Closing it cancels it. */
    public final class Job implements AutoCloseable {
        private final JobID id;

        private Job(JobID id) {
            this.id = id;
        }

        /** Its newest complete checkpoint under an output, whether or not anyone has heard of it. */
        public Optional<Path> latestCheckpoint(Path out) {
            File[] all = out.resolve("_pollwatch/checkpoints/" + id)
                    .toFile()
                    .listFiles(folder -> new File(folder, "_metadata").length() > 0);
            return Stream.ofNullable(all)
                    .flatMap(Arrays::stream)
                    .max(Comparator.comparingLong(
                            folder -> Long.parseLong(folder.getName().substring("chk-".length()))))
                    .map(File::toPath);
        }

        /** Waits for the end, and throws the cause of a failure. */
        public void finish() throws Exception {
            cluster.requestJobResult(id)
                    .get(2, TimeUnit.MINUTES)
                    .toJobExecutionResult(getClass().getClassLoader());
        }

        /** Completes a checkpoint, as soon as the tasks can take one, and returns its path. */
        public String checkpoint() throws Exception {
            AtomicReference<String> path = new AtomicReference<>();
            Await.until("a checkpoint completes", () -> {
                if (cluster.getJobStatus(id).get().isGloballyTerminalState()) {
                    finish();
                    throw new AssertionError("the job has ended");
                }
                path.set(tryCheckpoint());
                return path.get() != null;
            });
            return path.get();
        }

        /** Takes a checkpoint and returns its path, or null if the job cannot take one now. */
        public String tryCheckpoint() {
            // A job that ends just then never answers.
            return (String) CompletableFuture.anyOf(
                            cluster.triggerCheckpoint(id),
                            cluster.requestJobResult(id).thenApply(ended -> null))
                    .exceptionally(notNow -> null)
                    .join();
        }

        /** Takes checkpoints, which commit files, until something holds. */
        public void commitUntil(String what, Callable<Boolean> condition) throws Exception {
            Await.until(what, () -> checkpoint() != null && condition.call());
        }

        /** Takes checkpoints until an answer about the output is the expected one, and stays so. */
        public <T> void commitUntilEqual(T expected, Callable<T> actual) throws Exception {
            Await.untilEqual(expected, () -> {
                checkpoint();
                return actual.call();
            });
            // A row that is written twice would come after the first moment of equality.
            checkpoint();
            checkpoint();
            assertThat(actual.call()).as("two checkpoints later").isEqualTo(expected);
        }

        public String savepoint(String folder) throws Exception {
            return cluster.triggerSavepoint(id, folder, false, SavepointFormatType.CANONICAL)
                    .get();
        }

        public void killJobManager() throws Exception {
            HaLeadershipControl leadership = cluster.getHaLeadershipControl().orElseThrow();
            leadership.revokeJobMasterLeadership(id).get();
            leadership.grantJobMasterLeadership(id).get();
        }

        /** Whether so many subtasks of the source have finished. */
        public boolean hasFinishedReaders(int readers) throws Exception {
            AccessExecutionGraph graph = cluster.getExecutionGraph(id).get();
            return graph.getAllVertices().values().stream()
                            .filter(vertex -> vertex.getName().startsWith("Source"))
                            .flatMap(vertex -> Arrays.stream(vertex.getTaskVertices()))
                            .filter(task -> task.getExecutionState() == ExecutionState.FINISHED)
                            .count()
                    >= readers;
        }

        /** What all tasks of a finished job have sent to others, by Flink's own metrics. */
        public long networkBytes() throws Exception {
            long bytes = 0;
            for (AccessExecutionVertex task :
                    cluster.getExecutionGraph(id).get().getAllExecutionVertices()) {
                bytes += task.getCurrentExecutionAttempt().getIOMetrics().getNumBytesOut();
            }
            return bytes;
        }

        /** How many subtasks and sets of labels have a metric. */
        public long series(String name) {
            return metrics(name).count();
        }

        /** The sum of a counter or a gauge over all subtasks and labels. */
        public long metric(String name) {
            return metrics(name)
                    .mapToLong(metric -> metric instanceof Counter counter
                            ? counter.getCount()
                            : ((Number) ((Gauge<?>) metric).getValue()).longValue())
                    .sum();
        }

        private Stream<Metric> metrics(String name) {
            return reporter.getMetricsByGroup().entrySet().stream()
                    .filter(group -> id.toString()
                            .equals(group.getKey().getAllVariables().get("<job_id>")))
                    .map(group -> group.getValue().get(name))
                    .filter(Objects::nonNull);
        }

        @Override
        public void close() {
            cluster.cancelJob(id).exceptionally(ended -> null).join();
            cluster.requestJobResult(id).join();
        }
    }
}
