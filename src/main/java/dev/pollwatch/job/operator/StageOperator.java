package dev.pollwatch.job.operator;

import dev.pollwatch.config.Detail;
import dev.pollwatch.job.serial.Versioned;
import dev.pollwatch.pipeline.Stage;
import dev.pollwatch.pipeline.StageOutput;
import dev.pollwatch.table.Row;
import java.io.IOException;
import java.io.Serializable;
import java.util.LinkedHashMap;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Runs one {@link Stage} per key.
 *
 * <p>A stage lives in keyed state as versioned bytes. The most recently used are kept decoded, and
 * are written back when they make way for others and at every snapshot. So a block costs no state
 * access, and the heap and RocksDB backends run at the same speed.
 */
public final class StageOperator<M> extends AbstractStreamOperator<Row>
        implements OneInputStreamOperator<M, Row> {
    private static final long serialVersionUID = 1L;

    private final Factory<M> factory;
    private final int decodedKeys;
    private final Detail detail;
    private transient ValueState<byte[]> stored;
    private transient LinkedHashMap<Long, Stage<M>> decoded;
    private transient StageOutput outbox;

    /** Makes the stage of a key that has none. */
    @FunctionalInterface
    public interface Factory<M> extends Serializable {
        Stage<M> create(long key);
    }

    public StageOperator(Factory<M> factory, int decodedKeys, Detail detail) {
        this.factory = factory;
        this.decodedKeys = decodedKeys;
        this.detail = detail;
    }

    @Override
    public void open() throws Exception {
        super.open();
        stored =
                getRuntimeContext()
                        .getState(
                                new ValueStateDescriptor<>(
                                        "stage", BytePrimitiveArraySerializer.INSTANCE));
        decoded = new LinkedHashMap<>(16, 0.75f, true);
        outbox = new FlinkStageOutput(output, detail, getMetricGroup());
    }

    @Override
    public void processElement(StreamRecord<M> record) throws IOException {
        Long key = (Long) getCurrentKey();
        Stage<M> stage = decoded.get(key);
        if (stage == null) {
            stage = load(key);
            decoded.put(key, stage);
        }
        stage.accept(record.getValue(), outbox);
        if (stage.isFinished()) {
            decoded.remove(key);
        }
        storeAllBut(decodedKeys);
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        super.snapshotState(context);
        storeAllBut(0);
    }

    /** Takes the stage out of keyed state, so that it is never held twice. */
    private Stage<M> load(long key) throws IOException {
        Stage<M> stage = factory.create(key);
        byte[] bytes = stored.value();
        if (bytes == null) {
            return stage;
        }
        stored.clear();
        return Versioned.decode(
                bytes,
                in -> {
                    stage.restore(in);
                    return stage;
                });
    }

    private void storeAllBut(int kept) throws IOException {
        while (decoded.size() > kept) {
            Long eldest = decoded.keySet().iterator().next();
            setCurrentKey(eldest);
            stored.update(Versioned.encode(decoded.remove(eldest)::write));
        }
    }
}
