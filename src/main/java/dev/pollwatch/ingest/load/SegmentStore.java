package dev.pollwatch.ingest.load;

import dev.pollwatch.base.io.Locations;
import dev.pollwatch.ingest.segment.SegmentFile;
import dev.pollwatch.trace.Damage;
import dev.pollwatch.trace.FallbackTelemetry;
import dev.pollwatch.trace.TraceFacts;
import dev.pollwatch.trace.TraceScanner;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * Fetches segments' bytes from files, object stores and bundles. One thread uses it at a time.
 *
 * <p>An {@link IOException} from here may pass, and never stands for damage.
 */
public final class SegmentStore implements Closeable {
    private static final int HEAD_BYTES = 8 << 10;
    private static final int LONG_HEAD_BYTES = 1 << 20;
    private static final int SPARE_BUFFERS = 2;
    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();

    private final long maxSegmentBytes;
    private final BlockingQueue<byte[]> spare = new ArrayBlockingQueue<>(SPARE_BUFFERS);
    private byte[] stored = new byte[0];
    private @Nullable String bundleLocation;
    private @Nullable Bundle bundle;

    /** A segment may take a third of the heap at most, and as much again to decode. */
    public SegmentStore(long maxSegmentBytes) {
        this.maxSegmentBytes = Math.min(maxSegmentBytes, HEAP_BYTES / 3);
    }

    public long maxSegmentBytes() {
        return maxSegmentBytes;
    }

    /** What the first bytes say. A file that is gone says nothing. */
    public TraceFacts head(SegmentFile file) throws IOException {
        for (int bytes = HEAD_BYTES; ; bytes = LONG_HEAD_BYTES) {
            byte[] head;
            try (InputStream in = open(file)) {
                head = Gunzip.head(in, bytes);
            } catch (IOException e) {
                if (!isGone(e)) {
                    throw e;
                }
                head = new byte[0];
            }
            TraceFacts facts = TraceScanner.facts(head, head.length, 0);
            if (!facts.metadata().isEmpty() || head.length < bytes || bytes == LONG_HEAD_BYTES) {
                return facts;
            }
        }
    }

    /** The plain bytes, which stay valid until they are {@linkplain #recycle recycled}. */
    public Gunzip.Plain read(SegmentFile file, FallbackTelemetry telemetry) throws IOException {
        if (file.damage() != null) {
            return refusal(file.damage());
        }
        try (InputStream in = open(file)) {
            int length = file.sizeBytes() > maxSegmentBytes ? -1 : fill(in, (int) Math.max(file.sizeBytes(), 0));
            if (length < 0) {
                return refusal(Gunzip.tooLarge(maxSegmentBytes));
            }
            Gunzip.Plain plain = Gunzip.inflate(stored, length, maxSegmentBytes, this::buffer, telemetry);
            if (plain.data() == stored) {
                stored = buffer(0);
            }
            return plain;
        } catch (IOException e) {
            if (isRefused(file, e)) {
                return refusal(new Damage(Damage.Kind.UNREADABLE, describe(e)));
            }
            throw e;
        }
    }

    /** Takes a buffer back, from any thread. Segments are large, and fresh ones would churn the heap. */
    public void recycle(byte[] buffer) {
        if (buffer.length > 0 && buffer.length <= HEAP_BYTES / 6 && !spare.offer(buffer)) {
            spare.clear();
        }
    }

    public Bundle bundle(String location) throws IOException {
        if (bundle == null || !location.equals(bundleLocation)) {
            close();
            bundle = Bundle.open(Locations.resolve(location), maxSegmentBytes);
            bundleLocation = location;
        }
        return bundle;
    }

    /** Whether the start of a file can be read just now. */
    boolean opens(SegmentFile file) {
        try (InputStream in = open(file)) {
            return in.read() >= 0;
        } catch (IOException e) {
            return false;
        }
    }

    /**
     * Whether an error can only be about this file. On an object store a plain denial is not, since it may be an
     * expired token.
     */
    public static boolean isRefused(SegmentFile file, IOException e) {
        return isArchived(e) || (e instanceof AccessDeniedException && file.isLocal());
    }

    /** Why a read failed, in one line. */
    public static String describe(IOException e) {
        if (isArchived(e)) {
            return "it is archived (InvalidObjectState), and must be restored first";
        }
        String why = e instanceof FileSystemException failure ? failure.getReason() : e.getMessage();
        String otherwise = e instanceof AccessDeniedException ? "permission denied" : e.toString();
        return Objects.toString(why, "").lines().findFirst().orElse(otherwise);
    }

    private static boolean isArchived(IOException e) {
        return String.valueOf(e.getMessage()).contains("InvalidObjectState");
    }

    public static boolean isGone(IOException e) {
        return e instanceof FileNotFoundException || e instanceof NoSuchFileException;
    }

    @Override
    public void close() throws IOException {
        if (bundle != null) {
            bundle.close();
            bundle = null;
        }
    }

    private static Gunzip.Plain refusal(Damage damage) {
        return new Gunzip.Plain(new byte[0], 0, 0, damage);
    }

    private InputStream open(SegmentFile file) throws IOException {
        return file.member() == null
                ? Locations.open(Locations.resolve(file.location()))
                : bundle(file.location()).open(file.member());
    }

    /** Reads to the end, which need not be where the listing said. Returns -1 past the limit. */
    private int fill(InputStream in, int expectedBytes) throws IOException {
        if (stored.length <= expectedBytes) {
            stored = new byte[withRoom(expectedBytes)];
        }
        int length = 0;
        // Small reads, because the JDK copies each through a native buffer of the same size.
        for (int read; (read = in.read(stored, length, Math.min(stored.length - length, 1 << 16))) >= 0; ) {
            length += read;
            if (length > maxSegmentBytes) {
                return -1;
            } else if (length == stored.length) {
                stored = Arrays.copyOf(stored, (int) Math.min(2L * length, maxSegmentBytes + 1));
            }
        }
        return length;
    }

    private byte[] buffer(int bytes) {
        byte[] used = spare.poll();
        return used != null && used.length >= bytes ? used : new byte[withRoom(bytes)];
    }

    /** A little more than is needed, so that the next segment is likely to fit too. */
    private int withRoom(int bytes) {
        return (int) Math.min(bytes + bytes / 8L + 1024, maxSegmentBytes + 1);
    }
}
