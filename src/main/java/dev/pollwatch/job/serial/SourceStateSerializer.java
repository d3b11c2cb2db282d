package dev.pollwatch.job.serial;

import dev.pollwatch.base.wire.WireException;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import java.util.function.UnaryOperator;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * A serializer for splits, the enumerator's state and the ledger's committables. The upgrade cannot rewrite a source's
 * state, so format 1 is converted here.
 */
public record SourceStateSerializer<T>(
        WireWriter.Encoder<T> encoder, WireReader.Decoder<T> decoder, UnaryOperator<byte[]> fromFormat1)
        implements SimpleVersionedSerializer<T> {

    /** Says that the bytes are versioned parts, which evolve without this number. */
    private static final int PARTS = 2;

    @Override
    public int getVersion() {
        return PARTS;
    }

    @Override
    public byte[] serialize(T value) {
        return WireWriter.encode(out -> encoder.write(value, out));
    }

    @Override
    public T deserialize(int version, byte[] bytes) {
        if (version > PARTS) {
            throw new WireException("the state has format "
                    + version
                    + ", and this release reads up to "
                    + PARTS
                    + "; use a newer pollwatch");
        }
        return new WireReader(version == PARTS ? bytes : fromFormat1.apply(bytes)).whole(decoder);
    }
}
