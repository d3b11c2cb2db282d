package dev.pollwatch.job.operator;

import dev.pollwatch.job.serial.WireType;
import dev.pollwatch.stats.ClosedWindows;
import dev.pollwatch.stats.PartialStats;
import dev.pollwatch.table.Row;
import dev.pollwatch.timeline.PollRows;
import dev.pollwatch.timeline.SampleRows;
import dev.pollwatch.timeline.ShardInput;
import dev.pollwatch.timeline.WorkerWork;
import org.apache.flink.util.OutputTag;

/** The side outputs by which operators reach each other. */
public final class SideOutputs {
    public static final OutputTag<WorkerWork> WORKERS =
            new OutputTag<>("workers", WireType.WORKER_WORK);
    public static final OutputTag<ShardInput> SHARDS =
            new OutputTag<>("shards", WireType.SHARD_INPUT);
    public static final OutputTag<PartialStats> DIGESTS =
            new OutputTag<>("partials", WireType.DIGEST);
    public static final OutputTag<ClosedWindows> WINDOWS =
            new OutputTag<>("windows", WireType.CLOSED_WINDOWS);
    public static final OutputTag<PollRows> POLLS = new OutputTag<>("polls", WireType.POLL_ROWS);
    public static final OutputTag<SampleRows> SAMPLES =
            new OutputTag<>("samples", WireType.SAMPLE_ROWS);

    /** Rows that the source makes itself. */
    public static final OutputTag<Row> SOURCE_ROWS = new OutputTag<>("source-rows", WireType.ROW);

    /** Rows that the monitor wants to see, whether or not they are stored. */
    public static final OutputTag<Row> MONITOR = new OutputTag<>("monitor", WireType.ROW);

    private SideOutputs() {}
}
