package dev.pollwatch.discovery;

import java.util.Arrays;
import java.util.stream.Collectors;
import com.carrotsearch.hppc.LongHashSet;
import org.apache.commons.codec.digest.MurmurHash3;
import org.jspecify.annotations.Nullable;
import dev.pollwatch.segment.ProcessId;
import dev.pollwatch.segment.Segment;
import dev.pollwatch.segment.SegmentStatus;
import java.util.Set;
import dev.pollwatch.wire.WireWriter;

/** What earlier runs wrote into {@code segments}, as 64-bit fingerprints. */
public final class Ledger {
    private final LongHashSet fingerprints = new LongHashSet();

    /** Notes one row. A segment counts as read only if it gave events. */
    public void add(ProcessId process, @Nullable String key, long index, long openedNs, SegmentStatus status, boolean gaveEvents) {
        if (gaveEvents) {
            fingerprints.add(fingerprint(process, index, openedNs, ""));
            fingerprints.add(fingerprint(process, index, 0, "index"));
        } else {
            fingerprints.add(fingerprint(process, index, 0, status + ":" + key));
        }
    }

    /** The same for every copy of a segment, whatever it is called and however it is packed. */
    static long fingerprint(Segment segment) {
        return fingerprint(segment.process(), segment.index(), segment.openedNs(), "");
    }

    boolean wasRead(Segment segment) {
        return fingerprints.contains(fingerprint(segment));
    }

    boolean hasIndex(ProcessId process, long index) {
        return fingerprints.contains(fingerprint(process, index, 0, "index"));
    }

    /** The statuses without events that have a row for this file already. */
    Set<SegmentStatus> reported(Segment segment) {
        if (fingerprints.isEmpty()) {
            return Set.of();
        }
        return Arrays.stream(SegmentStatus.values()).filter(status -> fingerprints.contains(fingerprint(segment.process(), segment.index(), 0, status + ":" + segment.key()))).collect(Collectors.toUnmodifiableSet());
    }

    private static long fingerprint(ProcessId process, long index, long openedNs, String aspect) {
        WireWriter bytes = new WireWriter();
        process.write(bytes);
        return MurmurHash3.hash128x64(bytes.i64(index).i64(openedNs).text(aspect).toByteArray())[0];
    }
}
