package dev.pollwatch.job.upgrade;

import dev.pollwatch.job.operator.StackDeduplicator;
import dev.pollwatch.job.operator.StoredState;
import java.io.IOException;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.MapState;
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

/** Copies which stacks each service has written, with the timers that forget them. */
final class WrittenStacksCopy {
    static final String UID = "stacks";

    private WrittenStacksCopy() {}

    static StateBootstrapTransformation<?> of(SavepointReader old, long checkpointId) throws IOException {
        DataStream<Tuple3<String, String, Long>> entries = old.readKeyedState(
                OperatorIdentifier.forUid(UID),
                new Reader(),
                Types.STRING,
                Types.TUPLE(Types.STRING, Types.STRING, Types.LONG));
        return OperatorTransformation.bootstrapWith(entries, checkpointId)
                .keyBy(entry -> entry.f0, Types.STRING)
                .transform(new Writer());
    }

    private static final class Reader extends KeyedStateReaderFunction<String, Tuple3<String, String, Long>> {
        private static final long serialVersionUID = 1L;

        private transient MapState<String, Long> state;

        @Override
        public void open(OpenContext context) {
            state = getRuntimeContext().getMapState(StoredState.writtenStacks());
        }

        @Override
        public void readKey(
                String key, KeyedStateReaderFunction.Context context, Collector<Tuple3<String, String, Long>> out)
                throws Exception {
            state.entries().forEach(stack -> out.collect(Tuple3.of(key, stack.getKey(), stack.getValue())));
        }
    }

    private static final class Writer extends KeyedStateBootstrapFunction<String, Tuple3<String, String, Long>> {
        private static final long serialVersionUID = 1L;

        private transient MapState<String, Long> state;

        @Override
        public void open(OpenContext context) {
            state = getRuntimeContext().getMapState(StoredState.writtenStacks());
        }

        @Override
        public void processElement(Tuple3<String, String, Long> entry, Context context) throws Exception {
            state.put(entry.f1, entry.f2);
            context.timerService().registerProcessingTimeTimer(StackDeduplicator.expiryMs(entry.f2));
        }
    }
}
