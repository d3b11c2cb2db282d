package dev.pollwatch.job.serial;

import dev.pollwatch.base.wire.WireException;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.requests.RouteMinute;
import dev.pollwatch.ingest.segment.ChainRecord;
import dev.pollwatch.ingest.segment.TimelineKey;
import dev.pollwatch.rebuild.polls.PollRows;
import dev.pollwatch.rebuild.polls.SampleRows;
import dev.pollwatch.rebuild.requests.SpanRows;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.StackRows;
import dev.pollwatch.summary.ClosedWindows;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.jspecify.annotations.Nullable;

/** The type of one sort of record between operators. */
public final class WireType<T> extends TypeInformation<T> {
    private static final long serialVersionUID = 1L;
    private static final Map<String, WireType<?>> BY_NAME = new HashMap<>();

    public static final WireType<SourceItem> SOURCE_ITEM = chained("source-item", SourceItem.class);
    public static final WireType<ChainRecord> CHAIN_RECORD = chained("chain-record", ChainRecord.class);
    public static final WireType<ClosedWindows> CLOSED_WINDOWS = chained("closed-windows", ClosedWindows.class);
    public static final WireType<PollRows> POLL_ROWS = chained("poll-rows", PollRows.class);
    public static final WireType<SampleRows> SAMPLE_ROWS = chained("sample-rows", SampleRows.class);
    public static final WireType<SpanRows> SPAN_ROWS = chained("span-rows", SpanRows.class);
    public static final WireType<TimelineKey> TIMELINE_KEY =
            new WireType<>("timeline-key", TimelineKey.class, TimelineKey::write, TimelineKey::read);
    public static final WireType<Row> ROW = new WireType<>("row", Row.class, Row::write, Row::read);

    public static final WireType<StackRows> STACK_ROWS =
            new WireType<>("stack-rows", StackRows.class, StackRows::write, StackRows::read);

    public static final WireType<RouteMinute> ROUTE_MINUTE = new WireType<>(
            "route-minute", RouteMinute.class, (minute, out) -> out.value(minute), in -> in.value(RouteMinute.class));

    final String name;
    final transient WireWriter.Encoder<T> encoder;
    final transient WireReader.Decoder<T> decoder;
    private final Class<T> type;

    private WireType(String name, Class<T> type, WireWriter.Encoder<T> encoder, WireReader.Decoder<T> decoder) {
        this.name = name;
        this.type = type;
        this.encoder = encoder;
        this.decoder = decoder;
        BY_NAME.put(name, this);
    }

    /** A type that passes between chained operators by reference, and has no bytes. */
    private static <T> WireType<T> chained(String name, Class<T> type) {
        String problem = "a " + name + " cannot leave its subtask; pollwatch needs operator chaining and object reuse";
        return new WireType<>(
                name,
                type,
                (record, out) -> {
                    throw new WireException(problem);
                },
                in -> {
                    throw new WireException(problem);
                });
    }

    static WireType<?> named(String name) {
        WireType<?> type = BY_NAME.get(name);
        if (type == null) {
            throw new WireException("found the unknown record type " + name);
        }
        return type;
    }

    private Object readResolve() {
        return named(name);
    }

    @Override
    public TypeSerializer<T> createSerializer(SerializerConfig config) {
        return new WireSerializer<>(this);
    }

    @Override
    public Class<T> getTypeClass() {
        return type;
    }

    @Override
    public boolean isBasicType() {
        return false;
    }

    @Override
    public boolean isTupleType() {
        return false;
    }

    @Override
    public boolean isKeyType() {
        return false;
    }

    @Override
    public int getArity() {
        return 1;
    }

    @Override
    public int getTotalFields() {
        return 1;
    }

    @Override
    public boolean canEqual(Object other) {
        return other instanceof WireType;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof WireType<?> that && name.equals(that.name);
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }

    @Override
    public String toString() {
        return name;
    }
}
