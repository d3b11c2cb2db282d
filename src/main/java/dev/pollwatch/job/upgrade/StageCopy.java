package dev.pollwatch.job.upgrade;

import dev.pollwatch.ingest.segment.TimelineKey;
import dev.pollwatch.job.format1.Format1;
import dev.pollwatch.job.operator.StoredState;
import dev.pollwatch.job.serial.WireType;
import java.io.IOException;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.state.api.OperatorIdentifier;
import org.apache.flink.state.api.OperatorTransformation;
import org.apache.flink.state.api.SavepointReader;
import org.apache.flink.state.api.StateBootstrapTransformation;
import org.apache.flink.state.api.functions.KeyedStateBootstrapFunction;
import org.apache.flink.state.api.functions.KeyedStateReaderFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.util.Collector;

/** Moves a stage's state to its new keys and layout. */
final class StageCopy {

    private StageCopy() {}

    static StateBootstrapTransformation<?> of(Format1.KeyedStage stage, SavepointReader old, long checkpointId)
            throws IOException {
        DataStream<Tuple2<Long, byte[]>> entries = old.readKeyedState(
                OperatorIdentifier.forUid(stage.uid()),
                new Reader(stage),
                Types.LONG,
                Types.TUPLE(Types.LONG, PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO));
        return OperatorTransformation.bootstrapWith(entries, checkpointId)
                .keyBy(entry -> stage.key(entry.f0), WireType.TIMELINE_KEY)
                .transform(new Writer());
    }

    /** Converts as it reads, because an exception in a bootstrap function hangs the job. */
    private static final class Reader extends KeyedStateReaderFunction<Long, Tuple2<Long, byte[]>> {
        private static final long serialVersionUID = 1L;

        private final Format1.KeyedStage stage;
        private transient ValueState<byte[]> state;

        Reader(Format1.KeyedStage stage) {
            this.stage = stage;
        }

        @Override
        public void open(OpenContext context) {
            state = getRuntimeContext().getState(StoredState.stage());
        }

        @Override
        public void readKey(Long key, KeyedStateReaderFunction.Context context, Collector<Tuple2<Long, byte[]>> out)
                throws Exception {
            out.collect(Tuple2.of(key, stage.state(state.value())));
        }
    }

    private static final class Writer extends KeyedStateBootstrapFunction<TimelineKey, Tuple2<Long, byte[]>> {
        private static final long serialVersionUID = 1L;

        private transient ValueState<byte[]> state;

        @Override
        public void open(OpenContext context) {
            state = getRuntimeContext().getState(StoredState.stage());
        }

        @Override
        public void processElement(Tuple2<Long, byte[]> entry, Context context) throws Exception {
            state.update(entry.f1);
        }
    }
}
