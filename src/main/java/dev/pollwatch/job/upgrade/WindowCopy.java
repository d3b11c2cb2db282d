package dev.pollwatch.job.upgrade;

import dev.pollwatch.ingest.segment.TimelineKey;
import dev.pollwatch.job.format1.Format1;
import dev.pollwatch.job.operator.StoredState;
import dev.pollwatch.job.serial.WireType;
import java.io.IOException;
import java.util.Map;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.state.api.OperatorIdentifier;
import org.apache.flink.state.api.OperatorTransformation;
import org.apache.flink.state.api.SavepointReader;
import org.apache.flink.state.api.StateBootstrapTransformation;
import org.apache.flink.state.api.functions.KeyedStateBootstrapFunction;
import org.apache.flink.state.api.functions.KeyedStateReaderFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.util.Collector;

/** Moves the windows that wait for the watermark, each with its timer. */
final class WindowCopy {
    static final String UID = "windows";

    private WindowCopy() {}

    static StateBootstrapTransformation<?> of(SavepointReader old, long checkpointId) throws IOException {
        DataStream<Tuple3<Long, Long, byte[]>> entries = old.readKeyedState(
                OperatorIdentifier.forUid(UID),
                new Reader(),
                Types.LONG,
                Types.TUPLE(Types.LONG, Types.LONG, PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO));
        return OperatorTransformation.bootstrapWith(entries, checkpointId)
                .keyBy(entry -> TimelineKey.of(entry.f0), WireType.TIMELINE_KEY)
                .transform(new Writer());
    }

    private static final class Reader extends KeyedStateReaderFunction<Long, Tuple3<Long, Long, byte[]>> {
        private static final long serialVersionUID = 1L;

        private transient MapState<Long, byte[]> state;

        @Override
        public void open(OpenContext context) {
            state = getRuntimeContext().getMapState(StoredState.windows());
        }

        @Override
        public void readKey(
                Long key, KeyedStateReaderFunction.Context context, Collector<Tuple3<Long, Long, byte[]>> out)
                throws Exception {
            for (Map.Entry<Long, byte[]> window : state.entries()) {
                out.collect(Tuple3.of(key, window.getKey(), Format1.closedWindows(window.getValue())));
            }
        }
    }

    private static final class Writer extends KeyedStateBootstrapFunction<TimelineKey, Tuple3<Long, Long, byte[]>> {
        private static final long serialVersionUID = 1L;

        private transient MapState<Long, byte[]> state;

        @Override
        public void open(OpenContext context) {
            state = getRuntimeContext().getMapState(StoredState.windows());
        }

        @Override
        public void processElement(Tuple3<Long, Long, byte[]> entry, Context context) throws Exception {
            state.put(entry.f1, entry.f2);
            context.timerService().registerEventTimeTimer(entry.f1);
        }
    }
}
