package dev.pollwatch.job.serial;

import dev.pollwatch.wire.WireException;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.function.Consumer;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Bytes that are stored, behind the version of their format. */
public final class Versioned {
    /**
     * Covers everything in checkpoints and savepoints. A release that changes any of it counts up.
     */
    public static final int STATE_VERSION = 1;

    private Versioned() {}

    public static byte[] encode(Consumer<WireWriter> content) {
        WireWriter out = new WireWriter().u32(STATE_VERSION);
        content.accept(out);
        return out.toByteArray();
    }

    public static <T> T decode(byte[] bytes, WireReader.Decoder<T> content) {
        WireReader in = new WireReader(bytes);
        require(in.u32());
        return in.whole(content);
    }

    static void require(long version) {
        if (version != STATE_VERSION) {
            throw new WireException(
                    "the state has format version "
                            + version
                            + ", and this release reads version "
                            + STATE_VERSION);
        }
    }

    /** A serializer for the state that Flink's source API keeps. */
    public static <T> SimpleVersionedSerializer<T> serializer(
            WireWriter.Encoder<T> encoder, WireReader.Decoder<T> decoder) {
        return new SimpleVersionedSerializer<>() {
            @Override
            public int getVersion() {
                return STATE_VERSION;
            }

            @Override
            public byte[] serialize(T value) {
                WireWriter out = new WireWriter();
                encoder.write(value, out);
                return out.toByteArray();
            }

            @Override
            public T deserialize(int version, byte[] bytes) {
                require(version);
                return new WireReader(bytes).whole(decoder);
            }
        };
    }
}
