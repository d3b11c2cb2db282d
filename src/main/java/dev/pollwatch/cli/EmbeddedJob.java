package dev.pollwatch.cli;

import dev.pollwatch.io.Locations;
import dev.pollwatch.job.PollwatchJob;
import dev.pollwatch.job.config.JobCommand;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.job.monitor.JobFollower;
import dev.pollwatch.job.monitor.WorkEstimate;
import dev.pollwatch.job.run.RunRecord;
import dev.pollwatch.job.source.GaveUpException;
import dev.pollwatch.job.upgrade.Savepoint;
import dev.pollwatch.job.upgrade.StateUpgrade;
import dev.pollwatch.output.OutputFolder;
import dev.pollwatch.output.WriterLock;
import dev.pollwatch.text.Human;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.RecoveryClaimMode;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.minicluster.MiniClusterJobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** Runs the job on a Flink inside this process, and resumes it after Ctrl-C or a kill. */
final class EmbeddedJob {
    private static final Duration LAST_CHECKPOINT_TIMEOUT = Duration.ofSeconds(30);

    private final Configuration options;
    private final JobSettings settings;
    private final OutputFolder folder;
    private final PrintWriter out;
    private final PrintWriter err;

    EmbeddedJob(JobCommand command, CommandLine terminal) {
        this.options =
                EmbeddedDefaults.under(
                        Installation.initialize(command.load()), command.continuous());
        this.settings = JobSettings.of(options, command.continuous(), true);
        EmbeddedDefaults.sizeNetwork(options);
        this.folder = settings.outputFolder();
        this.out = terminal.getOut();
        this.err = terminal.getErr();
    }

    int run() throws Exception {
        Configuration jobDefaults = PollwatchJob.flinkSettings(options, settings);
        folder.requireUsable();
        boolean restores = options.contains(StateRecoveryOptions.SAVEPOINT_PATH);
        Path checkpoint = restores ? null : checkpointToResume();
        // Bad inputs are refused before anything is written.
        WorkEstimate plan =
                restores || checkpoint != null ? null : WorkEstimate.announce(settings, err);
        folder.prepareForWriting();
        try (WriterLock lock = lock()) {

            // Another writer may have come and gone since that first look.
            checkpoint = restores ? null : checkpointToResume();
            RunRecord run =
                    restores || checkpoint != null
                            ? RunRecord.resume(settings)
                            : RunRecord.beginAfresh(settings);
            if (checkpoint != null) {
                err.println(
                        "Resuming the unfinished run from its checkpoint "
                                + checkpoint.getName()
                                + ".");
                options.set(StateRecoveryOptions.SAVEPOINT_PATH, checkpoint.toString());
                options.set(StateRecoveryOptions.RESTORE_MODE, RecoveryClaimMode.CLAIM);
            }
            upgradeFormat1(run);
            if (jobDefaults.contains(CheckpointingOptions.CHECKPOINTS_DIRECTORY)) {
                jobDefaults.set(
                        CheckpointingOptions.CHECKPOINTS_DIRECTORY,
                        run.checkpoints(folder).toString());
            }
            options.addAll(jobDefaults);
            int exitCode =
                    checkpoint == null && plan != null && !plan.hasWork()
                            ? ExitCode.DONE
                            : execute(plan, lock);
            if (exitCode == ExitCode.DONE || exitCode == ExitCode.ATTENTION) {
                run.close(folder);
                out.println();
                out.println(
                        "To see the report, run this and open report.html: "
                                + Human.printable(
                                        Installation.commandName()
                                                + " report "
                                                + shellWord(folder)
                                                + " --html report.html"));
            }
            return exitCode;
        }
    }

    /**
     * The old state stays as it is until the run ends, so a start that fails can upgrade it again.
     */
    private void upgradeFormat1(RunRecord run) throws Exception {
        Savepoint old =
                options.getOptional(StateRecoveryOptions.SAVEPOINT_PATH)
                        .map(Savepoint::open)
                        .orElse(null);
        if (old != null && old.isFormat1()) {
            err.println("Upgrading the state from format 1.");
            Path upgraded = Locations.child(run.checkpoints(folder), "upgraded");
            upgraded.getFileSystem().delete(upgraded, true);
            StateUpgrade.run(EmbeddedDefaults.upgradeEnvironment(options), old, upgraded);
            options.set(StateRecoveryOptions.SAVEPOINT_PATH, upgraded.toString());
            options.set(StateRecoveryOptions.RESTORE_MODE, RecoveryClaimMode.NO_CLAIM);
        }
    }

    private WriterLock lock() throws InterruptedException {
        try {
            return WriterLock.acquire(folder);
        } catch (IOException e) {
            throw folder.unwritable(e);
        }
    }

    private @Nullable Path checkpointToResume() throws IOException, InterruptedException {
        RunRecord unfinished = RunRecord.unfinished(folder);
        Path checkpoint = unfinished == null ? null : unfinished.latestCheckpoint(folder);
        if (unfinished == null || checkpoint == null || settings.abandonUnfinished()) {
            return null;
        } else if (!unfinished.signature().equals(settings.signature())) {
            lock().close();
            throw unfinished.refusal(folder, "run that command again to resume it");
        }
        return checkpoint;
    }

    @SuppressWarnings(
            "try") // The poller only has to be closed, and Flink's close is interruptible.
    private int execute(@Nullable WorkEstimate plan, WriterLock lock) throws Exception {
        MiniClusterConfiguration.Builder layout =
                new MiniClusterConfiguration.Builder()
                        .setConfiguration(options)
                        .setCommonBindAddress("127.0.0.1")
                        .setNumTaskManagers(1)
                        .setNumSlotsPerTaskManager(options.get(CoreOptions.DEFAULT_PARALLELISM))
                        .setPluginManager(PluginUtils.createPluginManagerFromRootFolder(options));
        try (MiniCluster cluster = new MiniCluster(layout.build())) {
            // Starting Flink and building the graph each take about a second, mostly in class
            // loading.
            CompletableFuture<JobGraph> graph = CompletableFuture.supplyAsync(this::buildGraph);
            cluster.start();
            JobID id = cluster.submitJob(graph.get()).get().getJobID();
            JobClient job =
                    new MiniClusterJobClient(
                            id,
                            cluster,
                            getClass().getClassLoader(),
                            MiniClusterJobClient.JobFinalizationBehavior.NOTHING);
            Consumer<AccessExecutionGraph> observers =
                    new RestartNotices(folder, err)
                            .andThen(new FinalCheckpoint(() -> tryCheckpoint(cluster, id)));
            Consumer<AccessExecutionGraph> whileLocked =
                    state -> {
                        if (lock.whyLost() == null) {
                            observers.accept(state);
                        } else {
                            cancel(cluster, id);
                        }
                    };
            try (Interruption interruption = new Interruption(() -> stop(cluster, id));
                    JobPoller poller = new JobPoller(cluster, id, whileLocked)) {
                try {
                    return new JobFollower(out, err).follow(job, settings, plan) > 0
                            ? ExitCode.ATTENTION
                            : ExitCode.DONE;
                } catch (ExecutionException e) {
                    String whyLost = lock.whyLost();
                    if (whyLost != null) {
                        throw new GaveUpException(whyLost, null);
                    }
                    Optional<String> checkpoint =
                            RestartNotices.failedCheckpoint(Main.fromFlink(e), folder);
                    if (checkpoint.isPresent()) {
                        throw new GaveUpException("gave up after " + checkpoint.get(), null);
                    }
                    return interruption.exitCode().orElseThrow(() -> e);
                }
            }
        }
    }

    private static void tryCheckpoint(MiniCluster cluster, JobID job) {
        // A failure shows in the job's counts, and is then tried again.
        cluster.triggerCheckpoint(job).exceptionally(failed -> null).join();
    }

    private JobGraph buildGraph() {
        StreamExecutionEnvironment env = new StreamExecutionEnvironment(options);
        PollwatchJob.build(env, settings);
        return env.getStreamGraph().getJobGraph();
    }

    /**
     * A last checkpoint commits what has been read. Without it the next run just goes back further.
     */
    private void stop(MiniCluster cluster, JobID job) {
        err.println("Stopping. Run the same command to resume.");
        try {
            cluster.triggerCheckpoint(job)
                    .get(LAST_CHECKPOINT_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
            // Sinks hear of a checkpoint after it completes, and before the next one reaches them.
            cluster.triggerCheckpoint(job)
                    .get(LAST_CHECKPOINT_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException | TimeoutException e) {
            err.println(
                    "No last checkpoint could be taken; the next run resumes from the one before.");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        cancel(cluster, job);
    }

    private static void cancel(MiniCluster cluster, JobID job) {
        // The job may have finished meanwhile, which its result will tell.
        cluster.cancelJob(job).exceptionally(finished -> null).join();
    }

    private static String shellWord(OutputFolder folder) {
        String here = Paths.get("").toAbsolutePath() + File.separator;
        String path =
                folder.toString().startsWith(here)
                        ? "./" + folder.toString().substring(here.length())
                        : folder.toString();
        return path.matches("[\\w./:=@+-]+") ? path : "'" + path.replace("'", "'\\''") + "'";
    }
}
