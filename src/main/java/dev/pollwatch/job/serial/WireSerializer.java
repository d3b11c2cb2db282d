package dev.pollwatch.job.serial;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.job.format1.Format1;
import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.jspecify.annotations.Nullable;

/** Frames a record's wire bytes with their length. Each instance reuses its buffers. */
public final class WireSerializer<T> extends TypeSerializer<T> {
    private static final long serialVersionUID = 1L;

    private final WireType<T> type;
    private transient @Nullable WireWriter writer;
    private transient byte @Nullable [] received;

    WireSerializer(WireType<T> type) {
        this.type = type;
    }

    @Override
    public void serialize(T record, DataOutputView target) throws IOException {
        WireWriter out = encode(record);
        target.writeInt(out.size());
        target.write(out.array(), 0, out.size());
    }

    @Override
    public T deserialize(DataInputView source) throws IOException {
        int length = source.readInt();
        if (received == null || received.length < length) {
            received = new byte[length + length / 4];
        }
        source.readFully(received, 0, length);
        return new WireReader(received, length).whole(type.decoder);
    }

    @Override
    public T deserialize(T reuse, DataInputView source) throws IOException {
        return deserialize(source);
    }

    @Override
    public T copy(T from) {
        WireWriter out = encode(from);
        return new WireReader(out.array(), out.size()).whole(type.decoder);
    }

    @Override
    public T copy(T from, T reuse) {
        return copy(from);
    }

    @Override
    public void copy(DataInputView source, DataOutputView target) throws IOException {
        int length = source.readInt();
        target.writeInt(length);
        target.write(source, length);
    }

    @Override
    public TypeSerializer<T> duplicate() {
        return new WireSerializer<>(type);
    }

    @Override
    public @Nullable T createInstance() {
        return null;
    }

    @Override
    public boolean isImmutableType() {
        return false;
    }

    @Override
    public int getLength() {
        return -1;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof WireSerializer<?> that && type.equals(that.type);
    }

    @Override
    public int hashCode() {
        return type.hashCode();
    }

    @Override
    public TypeSerializerSnapshot<T> snapshotConfiguration() {
        Snapshot<T> snapshot = new Snapshot<>();
        snapshot.name = type.name;
        return snapshot;
    }

    private WireWriter encode(T record) {
        if (writer == null) {
            writer = new WireWriter();
        }
        writer.clear();
        type.encoder.write(record, writer);
        return writer;
    }

    /** Names the type. */
    public static final class Snapshot<T> implements TypeSerializerSnapshot<T> {
        private String name = "";

        @Override
        public int getCurrentVersion() {
            return 1;
        }

        @Override
        public void writeSnapshot(DataOutputView out) throws IOException {
            out.writeUTF(name);
        }

        @Override
        public void readSnapshot(int version, DataInputView in, ClassLoader loader) throws IOException {

            name = in.readUTF();
        }

        @Override
        @SuppressWarnings("unchecked") // The name was taken from a WireType<T>.
        public TypeSerializer<T> restoreSerializer() {
            return new WireSerializer<>((WireType<T>) WireType.named(name));
        }

        @Override
        public TypeSerializerSchemaCompatibility<T> resolveSchemaCompatibility(TypeSerializerSnapshot<T> old) {
            if (old instanceof LongSerializer.LongSerializerSnapshot) {
                // Format 1's keys. Flink's high availability restores them without asking JobMain.
                throw new SuppressRestartsException(Format1.needsUpgrade("the state"));
            }
            return old instanceof Snapshot<?> that && name.equals(that.name)
                    ? TypeSerializerSchemaCompatibility.compatibleAsIs()
                    : TypeSerializerSchemaCompatibility.incompatible();
        }
    }
}
