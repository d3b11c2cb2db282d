package dev.pollwatch.job.operator;

import dev.pollwatch.config.Detail;
import dev.pollwatch.findings.Finding;
import dev.pollwatch.parquet.PollColumns;
import dev.pollwatch.parquet.SampleColumns;
import dev.pollwatch.pipeline.StageOutput;
import dev.pollwatch.segment.Anomalies;
import dev.pollwatch.segment.Anomaly;
import dev.pollwatch.segment.SegmentReport;
import dev.pollwatch.stats.ClosedWindows;
import dev.pollwatch.stats.PartialStats;
import dev.pollwatch.table.Row;
import dev.pollwatch.table.Rows;
import dev.pollwatch.timeline.PollRows;
import dev.pollwatch.timeline.SampleRows;
import dev.pollwatch.timeline.ShardInput;
import dev.pollwatch.timeline.WorkerWork;
import java.util.EnumMap;
import java.util.Map;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.OutputTag;

/**
 * Sends a stage's messages down the {@link SideOutputs}, and rows of small tables to the main
 * output. Flink has serialised a message by the time it is collected, so its arrays can then be
 * recycled.
 */
final class FlinkStageOutput implements StageOutput {
    private final Output<StreamRecord<Row>> output;
    private final Detail detail;
    private final MetricGroup metrics;
    private final Map<Anomaly, Counter> anomalyCounters = new EnumMap<>(Anomaly.class);

    FlinkStageOutput(Output<StreamRecord<Row>> output, Detail detail, MetricGroup metrics) {
        this.output = output;
        this.detail = detail;
        this.metrics = metrics;
    }

    @Override
    public void toWorker(WorkerWork work) {
        send(SideOutputs.WORKERS, work);
        work.recycle();
    }

    @Override
    public void toShard(ShardInput input) {
        send(SideOutputs.SHARDS, input);
        input.recycle();
    }

    @Override
    public void toDiagnoser(PartialStats partial) {
        send(SideOutputs.DIGESTS, partial);
    }

    @Override
    public void windows(ClosedWindows windows) {
        send(SideOutputs.WINDOWS, windows);
    }

    @Override
    public void polls(PollRows polls) {
        PollColumns.byPartition(polls).forEach(part -> send(SideOutputs.POLLS, part));
    }

    @Override
    public void samples(SampleRows samples) {
        SampleColumns.byPartition(samples).forEach(part -> send(SideOutputs.SAMPLES, part));
    }

    @Override
    public void finding(Finding finding) {
        Row row = Rows.finding(finding);
        send(SideOutputs.MONITOR, row);
        output.collect(new StreamRecord<>(row));
    }

    @Override
    public void segment(SegmentReport report) {
        Row row = Rows.segment(report, detail);
        send(SideOutputs.MONITOR, row);
        if (!report.repeated()) {
            output.collect(new StreamRecord<>(row));
        }
        anomalies(report.anomalies());
    }

    @Override
    public void anomalies(Anomalies anomalies) {
        for (Anomaly anomaly : Anomaly.values()) {
            anomalyCounters
                    .computeIfAbsent(
                            anomaly,
                            first ->
                                    metrics.addGroup("anomaly", anomaly.toString())
                                            .counter("numAnomalies"))
                    .inc(anomalies.counts().getOrDefault(anomaly, 0L));
        }
    }

    private <T> void send(OutputTag<T> lane, T message) {
        output.collect(lane, new StreamRecord<>(message));
    }
}
