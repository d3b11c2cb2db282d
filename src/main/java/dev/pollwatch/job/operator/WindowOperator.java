package dev.pollwatch.job.operator;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.ingest.segment.TimelineKey;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.summary.ClosedWindows;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;

/** Runs a {@link WindowEmitter}, and checks at restore that it can read the windows it holds. */
public final class WindowOperator extends KeyedProcessOperator<TimelineKey, ClosedWindows, Row> {
    private static final long serialVersionUID = 1L;

    public WindowOperator(boolean summarised) {
        super(new WindowEmitter(summarised));
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
        ((WindowEmitter) userFunction).checkpointed();
    }

    @Override
    public void open() throws Exception {
        super.open();
        StoredState.requireReadable(
                this,
                StoredState.windows(),
                (key, held) -> held.values().forEach(bytes -> new WireReader(bytes).whole(ClosedWindows.class)));
    }
}
