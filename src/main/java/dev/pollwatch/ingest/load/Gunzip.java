package dev.pollwatch.ingest.load;

import com.fulcrumgenomics.jlibdeflate.DecompressionResult;
import com.fulcrumgenomics.jlibdeflate.LibdeflateDecompressor;
import com.fulcrumgenomics.jlibdeflate.LibdeflateException;
import dev.pollwatch.trace.Damage;
import dev.pollwatch.trace.FallbackTelemetry;
import dev.pollwatch.trace.Schema;
import dev.pollwatch.trace.TraceScanner;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.IntFunction;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.apache.commons.io.input.TaggedInputStream;
import org.apache.commons.io.output.CountingOutputStream;
import org.apache.commons.io.output.TaggedOutputStream;
import org.jspecify.annotations.Nullable;

/** Undoes gzip, which is told by its first bytes and never by a name. */
public final class Gunzip {
    /** Traces shrink to about a third. A trailer that promises far more is not believed unseen. */
    private static final int PLAUSIBLE_INFLATION = 16;

    private static final int CHUNK_BYTES = 8 << 10;
    private static final int SMALLEST_GZIP = 18;
    private static final int FIRST_GZIP_BYTE = 0x1F;
    private static final Damage ENDS_EARLY = new Damage(Damage.Kind.TRUNCATED, "the gzip stream ends early");
    private static final Schema GZIP = new Schema("gzip", false, List.of());
    private static final boolean HAS_NATIVE = hasNative();

    /** A trace's plain bytes, and what cut them short. */
    public record Plain(
            byte[] data,
            int length,
            int storedBytes,
            @Nullable Damage damage) {

        /** What to blame: a bad frame says more than the cut that bad gzip leaves behind it. */
        public @Nullable Damage explain(@Nullable Damage inFrames) {
            return damage != null && (inFrames == null || inFrames.kind() == Damage.Kind.TRUNCATED) ? damage : inFrames;
        }
    }

    private Gunzip() {}

    /** Inflates into a buffer from {@code buffers}. Bytes that are not gzip come back as they are. */
    static Plain inflate(
            byte[] stored, int length, long limitBytes, IntFunction<byte[]> buffers, FallbackTelemetry telemetry)
            throws IOException {
        if (length == 1 && stored[0] == FIRST_GZIP_BYTE) {
            return new Plain(new byte[0], 0, length, ENDS_EARLY);
        } else if (!GzipCompressorInputStream.matches(stored, length)) {
            return new Plain(stored, length, length, null);
        }
        byte[] head = head(new ByteArrayInputStream(stored, 0, length), 8);
        Damage refusal = TraceScanner.checkStart(head, head.length);
        if (refusal != null && refusal.kind() == Damage.Kind.UNSUPPORTED) {
            return new Plain(head, 0, length, refusal);
        }
        Plain whole = HAS_NATIVE ? inflateWhole(stored, length, limitBytes, buffers) : null;
        if (whole != null) {
            return whole;
        }
        long startNs = System.nanoTime();
        Plain streamed = inflateStreaming(stored, length, limitBytes, buffers);
        if (!HAS_NATIVE) {
            telemetry.miss(GZIP, "streaming-inflater", streamed.length, System.nanoTime() - startNs);
        }
        return streamed;
    }

    /** The first plain bytes of a stream, or fewer if it is short or damaged. */
    static byte[] head(InputStream stored, int bytes) throws IOException {
        BufferedInputStream in = new BufferedInputStream(stored);
        if (!isGzip(in)) {
            return in.readNBytes(bytes);
        }
        ByteArrayOutputStream plain = new ByteArrayOutputStream();
        stream(in, bytes, plain);
        return plain.toByteArray();
    }

    static boolean isGzip(BufferedInputStream in) throws IOException {
        in.mark(2);
        byte[] magic = in.readNBytes(2);
        in.reset();
        return GzipCompressorInputStream.matches(magic, magic.length);
    }

    /** Inflates every member up to a limit. Damage is returned; a failure of either stream is thrown. */
    static @Nullable Damage stream(InputStream stored, long limitBytes, OutputStream out) throws IOException {
        TaggedInputStream source = new TaggedInputStream(stored);
        TaggedOutputStream sink = new TaggedOutputStream(out);
        byte[] chunk = new byte[CHUNK_BYTES];
        long left = limitBytes;
        try (GzipCompressorInputStream plain = GzipCompressorInputStream.builder()
                .setInputStream(CloseShieldInputStream.wrap(source))
                .setDecompressConcatenated(true)
                .get()) {
            for (int read; (read = readOrSalvage(plain, chunk, sink, left)) >= 0; left -= read) {
                sink.write(chunk, 0, (int) Math.min(read, left));
                if (read > left) {
                    return tooLarge(limitBytes);
                }
            }
            return null;
        } catch (IOException e) {
            source.throwIfCauseOf(e);
            sink.throwIfCauseOf(e);
            return e instanceof EOFException
                    ? ENDS_EARLY
                    : new Damage(Damage.Kind.CORRUPT, "bad gzip: " + e.getMessage());
        }
    }

    /** A read that meets a cut throws, and only its counter tells how much it had inflated. */
    private static int readOrSalvage(GzipCompressorInputStream plain, byte[] chunk, OutputStream out, long room)
            throws IOException {
        long before = plain.getBytesRead();
        try {
            return plain.read(chunk);
        } catch (IOException e) {
            out.write(chunk, 0, (int) Math.min(room, plain.getBytesRead() - before));
            throw e;
        }
    }

    static Damage tooLarge(long limitBytes) {
        return new Damage(Damage.Kind.TOO_LARGE, "more than the limit of " + limitBytes + " bytes when inflated");
    }

    /** The native inflater is twice as fast, but takes only one whole member of a known size. */
    private static @Nullable Plain inflateWhole(
            byte[] stored, int length, long limitBytes, IntFunction<byte[]> buffers) {
        long promised = length < SMALLEST_GZIP
                ? -1
                : ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN).getInt(length - 4);
        if (promised < 0 || promised > Math.min(limitBytes, (long) PLAUSIBLE_INFLATION * length)) {
            return null;
        }
        byte[] plain = buffers.apply((int) promised);
        try (LibdeflateDecompressor inflater = new LibdeflateDecompressor()) {
            DecompressionResult result = inflater.gzipDecompressEx(stored, 0, length, plain, 0, (int) promised);
            return result.inputBytesConsumed() == length
                    ? new Plain(plain, result.outputBytesProduced(), length, null)
                    : null;
        } catch (LibdeflateException e) {
            return null;
        }
    }

    /** Measures first, so that a file past the limit is refused without being held. */
    private static Plain inflateStreaming(byte[] stored, int length, long limitBytes, IntFunction<byte[]> buffers)
            throws IOException {
        CountingOutputStream size = new CountingOutputStream(OutputStream.nullOutputStream());
        Damage damage = stream(new ByteArrayInputStream(stored, 0, length), limitBytes, size);
        if (damage != null && damage.kind() == Damage.Kind.TOO_LARGE) {
            return new Plain(new byte[0], 0, length, damage);
        }
        ByteBuffer plain = ByteBuffer.wrap(buffers.apply(size.getCount()));
        stream(new ByteArrayInputStream(stored, 0, length), limitBytes, new OutputStream() {
            @Override
            public void write(int value) {
                plain.put((byte) value);
            }

            @Override
            public void write(byte[] bytes, int offset, int count) {
                plain.put(bytes, offset, count);
            }
        });
        return new Plain(plain.array(), plain.position(), length, damage);
    }

    private static boolean hasNative() {
        try {
            new LibdeflateDecompressor().close();
            return true;
        } catch (LinkageError | RuntimeException e) {
            return false;
        }
    }
}
