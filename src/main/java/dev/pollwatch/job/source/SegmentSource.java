package dev.pollwatch.job.source;

import dev.pollwatch.ingest.segment.SegmentSplit;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.job.format1.Format1;
import dev.pollwatch.job.serial.SourceItem;
import dev.pollwatch.job.serial.SourceStateSerializer;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SupportsSplitReassignmentOnRecovery;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Lists segments in order per process, and reads, inflates and decodes them in parallel. */
public final class SegmentSource
        implements Source<SourceItem, SegmentSourceSplit, EnumeratorState>, SupportsSplitReassignmentOnRecovery {
    private static final long serialVersionUID = 1L;

    private final JobSettings settings;

    public SegmentSource(JobSettings settings) {
        this.settings = settings;
    }

    @Override
    public Boundedness getBoundedness() {
        return settings.continuous() ? Boundedness.CONTINUOUS_UNBOUNDED : Boundedness.BOUNDED;
    }

    @Override
    public SourceReader<SourceItem, SegmentSourceSplit> createReader(SourceReaderContext context) {
        return new SegmentReader(context, settings);
    }

    @Override
    public SplitEnumerator<SegmentSourceSplit, EnumeratorState> createEnumerator(
            SplitEnumeratorContext<SegmentSourceSplit> context) {
        return new SegmentEnumerator(context, settings, null);
    }

    @Override
    public SplitEnumerator<SegmentSourceSplit, EnumeratorState> restoreEnumerator(
            SplitEnumeratorContext<SegmentSourceSplit> context, EnumeratorState state) {
        return new SegmentEnumerator(context, settings, state);
    }

    @Override
    public SimpleVersionedSerializer<SegmentSourceSplit> getSplitSerializer() {
        return new SourceStateSerializer<>(
                (split, out) -> out.value(split.split()),
                in -> new SegmentSourceSplit(in.value(SegmentSplit.class)),
                Format1::split);
    }

    @Override
    public SimpleVersionedSerializer<EnumeratorState> getEnumeratorCheckpointSerializer() {
        return new SourceStateSerializer<>(
                (state, out) -> out.value(state), in -> in.value(EnumeratorState.class), Format1::enumerator);
    }
}
