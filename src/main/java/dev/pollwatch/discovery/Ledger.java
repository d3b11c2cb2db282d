package dev.pollwatch.discovery;

import com.carrotsearch.hppc.LongHashSet;
import dev.pollwatch.segment.ProcessId;
import dev.pollwatch.segment.Segment;
import dev.pollwatch.segment.SegmentFile;
import dev.pollwatch.segment.SegmentKey;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.wire.WireWriter;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.MurmurHash3;
import org.jspecify.annotations.Nullable;

/** What earlier runs wrote into {@code segments}, as 64-bit fingerprints. */
public final class Ledger {
    private final LongHashSet fingerprints = new LongHashSet();

    /** Notes one row. A segment counts as read only if it gave events. */
    public void add(
            ProcessId process,
            @Nullable String key,
            long index,
            long openedNs,
            SegmentStatus status,
            boolean gaveEvents) {
        if (gaveEvents) {
            fingerprints.add(fingerprint(process, index, openedNs, ""));
            fingerprints.add(fingerprint(process, index, 0, "index"));
            fingerprints.add(opening(process, openedNs));
        } else {
            fingerprints.add(fingerprint(process, index, 0, status + ":" + key));
        }
    }

    /**
     * The same for every copy of a segment that keeps its index, wherever it lies and however it is
     * packed. A file with no time in its head could be anything, so it is a copy only of itself.
     */
    static long fingerprint(Segment segment) {
        SegmentFile file = segment.file();
        String place =
                file == null || segment.hasHead() ? "" : file.location() + "/" + file.member();
        return fingerprint(segment.process(), segment.index(), segment.openedNs(), place);
    }

    /** What a copy shares with its original even under a name that has no index. */
    static long opening(ProcessId process, long openedNs) {
        return fingerprint(process, SegmentKey.NONE, openedNs, "opening");
    }

    boolean wasRead(Segment segment) {
        ProcessId process = segment.process();
        long openedNs = segment.openedNs();
        if (fingerprints.contains(fingerprint(process, segment.index(), openedNs, ""))) {
            return true;
        }
        return segment.hasHead()
                && fingerprints.contains(
                        segment.index() == SegmentKey.NONE
                                ? opening(process, openedNs)
                                : fingerprint(process, SegmentKey.NONE, openedNs, ""));
    }

    boolean hasIndex(ProcessId process, long index) {
        return fingerprints.contains(fingerprint(process, index, 0, "index"));
    }

    /** The statuses without events that have a row for this file already. */
    Set<SegmentStatus> reported(Segment segment) {
        if (fingerprints.isEmpty()) {
            return Set.of();
        }
        return Arrays.stream(SegmentStatus.values())
                .filter(
                        status ->
                                fingerprints.contains(
                                        fingerprint(
                                                segment.process(),
                                                segment.index(),
                                                0,
                                                status + ":" + segment.key())))
                .collect(Collectors.toUnmodifiableSet());
    }

    private static long fingerprint(ProcessId process, long index, long openedNs, String aspect) {
        WireWriter bytes = new WireWriter();
        process.write(bytes);
        return MurmurHash3.hash128x64(bytes.i64(index).i64(openedNs).text(aspect).toByteArray())[0];
    }
}
