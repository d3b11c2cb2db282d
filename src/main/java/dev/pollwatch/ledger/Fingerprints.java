package dev.pollwatch.ledger;

import dev.pollwatch.segment.ProcessId;
import dev.pollwatch.segment.Segment;
import dev.pollwatch.segment.SegmentFile;
import dev.pollwatch.segment.SegmentKey;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.wire.WireWriter;
import org.apache.commons.codec.digest.MurmurHash3;
import org.jspecify.annotations.Nullable;

/** Facts about segments, as 64-bit hashes. They are stored, so they can never change. */
public final class Fingerprints {
    private Fingerprints() {}

    /**
     * The same for every copy of a segment that keeps its index, wherever it lies and however it is
     * packed. A file with no time in its head could be anything, so it is a copy only of itself.
     */
    public static long of(Segment segment) {
        SegmentFile file = segment.file();
        String place =
                file == null || segment.hasHead() ? "" : file.location() + "/" + file.member();
        return hash(segment.process(), segment.index(), segment.openedNs(), place);
    }

    /** What a copy shares with its original even under a name that has no index. */
    public static long opening(ProcessId process, long openedNs) {
        return hash(process, SegmentKey.NONE, openedNs, "opening");
    }

    public static long content(ProcessId process, long index, long openedNs) {
        return hash(process, index, openedNs, "");
    }

    static long index(ProcessId process, long index) {
        return hash(process, index, 0, "index");
    }

    /** Takes only the file and its folder, since a local key depends on the input's root. */
    static long name(ProcessId process, long openedNs, @Nullable String key) {
        String plain = key == null ? "" : key.substring(0, key.length() - suffixLength(key));
        int folder = plain.lastIndexOf('/', plain.lastIndexOf('/') - 1);
        return hash(process, SegmentKey.NONE, openedNs, "name:" + plain.substring(folder + 1));
    }

    static long outcome(ProcessId process, long index, SegmentStatus status, @Nullable String key) {
        return hash(process, index, 0, status + ":" + key);
    }

    static long process(ProcessId process) {
        return hash(process, SegmentKey.NONE, 0, "process");
    }

    private static int suffixLength(String key) {
        return key.endsWith(".gz") ? ".gz".length() : 0;
    }

    private static long hash(ProcessId process, long index, long openedNs, String aspect) {
        WireWriter bytes =
                new WireWriter()
                        .text(process.service())
                        .text(process.host())
                        .text(process.bootId())
                        .i64(index)
                        .i64(openedNs)
                        .text(aspect);
        return MurmurHash3.hash128x64(bytes.array(), 0, bytes.size(), 0)[0];
    }
}
