package dev.pollwatch.job.operator;

import dev.pollwatch.ingest.segment.ChainRecord;
import dev.pollwatch.job.serial.SourceItem;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;

/** Sorts the source's items: split parts go on to the timeline, and rows straight to the tables. */
public final class SourceRouter extends ProcessFunction<SourceItem, ChainRecord> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(SourceItem item, Context context, Collector<ChainRecord> out) {
        if (item.part() != null) {
            out.collect(item.part());
        } else if (item.stacks() != null) {
            context.output(SideOutputs.STACKS, item.stacks());
        } else {
            context.output(SideOutputs.ROWS, item.row());
        }
    }
}
