package dev.pollwatch.job;

import dev.pollwatch.config.Detail;
import dev.pollwatch.config.HoldLimits;
import dev.pollwatch.config.Rules;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.job.config.OptionCheck;
import dev.pollwatch.job.monitor.Monitor;
import dev.pollwatch.job.operator.SideOutputs;
import dev.pollwatch.job.operator.SourceRouter;
import dev.pollwatch.job.operator.StackDeduplicator;
import dev.pollwatch.job.operator.StageOperator;
import dev.pollwatch.job.operator.TableSinks;
import dev.pollwatch.job.operator.WindowEmitter;
import dev.pollwatch.job.serial.WireType;
import dev.pollwatch.job.source.SegmentSource;
import dev.pollwatch.output.OutputFolder;
import dev.pollwatch.pipeline.FindingsStage;
import dev.pollwatch.pipeline.SequenceStage;
import dev.pollwatch.pipeline.TaskStage;
import dev.pollwatch.pipeline.WorkerStage;
import dev.pollwatch.segment.SplitPart;
import dev.pollwatch.stats.ClosedWindows;
import dev.pollwatch.stats.PartialStats;
import dev.pollwatch.table.Row;
import dev.pollwatch.text.UsageException;
import dev.pollwatch.timeline.ShardInput;
import dev.pollwatch.timeline.TaskShard;
import dev.pollwatch.timeline.WorkerWork;
import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ExternalizedCheckpointRetention;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.OutputTag;

/**
 * The job graph. Uids and state names are part of every savepoint, and never change.
 *
 * <pre>
 * segments ─▶ sequence ─▶ workers ─▶ tasks ─▶ polls, samples
 *    │           └───────────┼────▶────┤
 *    │           └───────────┴─────────┴─▶ findings ─▶ windows
 *    └───────────────▶ small tables ◀─────────┴──────────┤
 *                           monitor ◀─────────┴──────────┘
 * </pre>
 */
public final class PollwatchJob {
    // How many keys each subtask keeps decoded: enough for every reader to be in mid-segment.
    private static final int DECODED_PROCESSES = 16;
    private static final int DECODED_WORKERS = 2048;

    private PollwatchJob() {}

    /**
     * The settings that the job needs, and defaults for those that the deployment leaves open.
     *
     * @param given everything that the cluster and the user have set
     */
    public static Configuration flinkSettings(Configuration given, JobSettings settings) {
        Configuration flink = new Configuration();
        flink.set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofMinutes(1));
        flink.set(
                CheckpointingOptions.EXTERNALIZED_CHECKPOINT_RETENTION,
                ExternalizedCheckpointRetention.RETAIN_ON_CANCELLATION);
        flink.set(
                CheckpointingOptions.CHECKPOINTS_DIRECTORY,
                settings.outputFolder().own("checkpoints").toString());
        flink.set(
                PipelineOptions.NAME,
                settings.continuous() ? "pollwatch watch" : "pollwatch backfill");
        for (ConfigOption<?> option :
                List.of(
                        CheckpointingOptions.CHECKPOINTING_INTERVAL,
                        CheckpointingOptions.EXTERNALIZED_CHECKPOINT_RETENTION,
                        CheckpointingOptions.CHECKPOINTS_DIRECTORY,
                        PipelineOptions.NAME)) {
            if (given.contains(option)) {
                flink.removeConfig(option);
            }
        }
        Duration interval = OptionCheck.valueOf(given, CheckpointingOptions.CHECKPOINTING_INTERVAL);
        if (interval != null && interval.toMillis() < 10) {
            throw new UsageException(
                    CheckpointingOptions.CHECKPOINTING_INTERVAL.key()
                            + " must be at least 10ms: files are committed at checkpoints");
        }
        flink.set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING);
        flink.set(PipelineOptions.MAX_PARALLELISM, JobSettings.MAX_PARALLELISM);
        flink.set(PipelineOptions.GENERIC_TYPES, false);
        flink.set(PipelineOptions.AUTO_GENERATE_UIDS, false);
        flink.set(PipelineOptions.OBJECT_REUSE, true);
        return flink;
    }

    public static void build(StreamExecutionEnvironment env, JobSettings settings) {
        Rules rules = settings.rules();
        HoldLimits limits = settings.limits();
        Detail detail = rules.detail();

        SingleOutputStreamOperator<SplitPart> parts =
                named(
                        "route",
                        named(
                                        "segments",
                                        env.fromSource(
                                                new SegmentSource(settings),
                                                WatermarkStrategy.noWatermarks(),
                                                "segments",
                                                WireType.SOURCE_ITEM))
                                .process(new SourceRouter(), WireType.SPLIT_PART));
        SingleOutputStreamOperator<Row> sequence =
                stage(
                        "sequence",
                        parts,
                        SplitPart::timeline,
                        new StageOperator<>(
                                timeline -> new SequenceStage(timeline, rules, limits),
                                DECODED_PROCESSES,
                                detail));
        SingleOutputStreamOperator<Row> workers =
                stage(
                        "workers",
                        sequence.getSideOutput(SideOutputs.WORKERS),
                        WorkerWork::key,
                        new StageOperator<>(
                                key -> new WorkerStage(rules), DECODED_WORKERS, detail));
        SingleOutputStreamOperator<Row> tasks =
                stage(
                        "tasks",
                        union(SideOutputs.SHARDS, List.of(sequence, workers)),
                        ShardInput::key,
                        new StageOperator<>(
                                key -> new TaskStage(rules),
                                DECODED_PROCESSES * TaskShard.COUNT,
                                detail));
        SingleOutputStreamOperator<Row> findings =
                stage(
                        "findings",
                        union(SideOutputs.DIGESTS, List.of(sequence, workers, tasks)),
                        PartialStats::timeline,
                        new StageOperator<>(
                                key -> new FindingsStage(rules),
                                DECODED_PROCESSES * TaskShard.COUNT,
                                detail));
        SingleOutputStreamOperator<Row> windows =
                named(
                        "windows",
                        findings.getSideOutput(SideOutputs.WINDOWS)
                                .keyBy(ClosedWindows::timeline, Types.LONG)
                                .process(new WindowEmitter(!settings.continuous()), WireType.ROW));

        OutputFolder out = settings.outputFolder();
        SingleOutputStreamOperator<Row> detailed = detail == Detail.ALL ? tasks : findings;
        detailed.getSideOutput(SideOutputs.POLLS)
                .sinkTo(TableSinks.polls(out))
                .uid("polls")
                .name("polls");
        detailed.getSideOutput(SideOutputs.SAMPLES)
                .sinkTo(TableSinks.samples(out))
                .uid("samples")
                .name("samples");
        // Keyed by service, or every subtask would write its own tiny file at each checkpoint.
        named(
                        "stacks",
                        findings.union(windows, parts.getSideOutput(SideOutputs.SOURCE_ROWS))
                                .keyBy(row -> row.partition().service(), Types.STRING)
                                .process(new StackDeduplicator(), WireType.ROW))
                .sinkTo(TableSinks.smallTables(out))
                .uid("tables")
                .name("tables");
        named(
                        "monitor",
                        union(SideOutputs.MONITOR, List.of(findings, windows))
                                .transform("monitor", Types.VOID, new Monitor(settings)))
                .forceNonParallel();
    }

    private static <M> SingleOutputStreamOperator<Row> stage(
            String name, DataStream<M> input, KeySelector<M, Long> key, StageOperator<M> operator) {
        return named(name, input.keyBy(key, Types.LONG).transform(name, WireType.ROW, operator));
    }

    @SuppressWarnings("unchecked") // DataStream.union takes generic varargs.
    private static <T> DataStream<T> union(
            OutputTag<T> lane, List<SingleOutputStreamOperator<Row>> senders) {
        return senders.stream()
                .<DataStream<T>>map(sender -> sender.getSideOutput(lane))
                .reduce((a, b) -> a.union(b))
                .orElseThrow();
    }

    private static <T> SingleOutputStreamOperator<T> named(
            String name, SingleOutputStreamOperator<T> operator) {
        return operator.uid(name).name(name);
    }
}
