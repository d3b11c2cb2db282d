package dev.pollwatch.diagnose;

import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.summary.Occurrences;
import java.util.HexFormat;
import java.util.Locale;
import org.apache.commons.codec.digest.Blake3;
import org.jspecify.annotations.Nullable;

/**
 * Something wrong with one subject of one process in one window. Times are wall time.
 *
 * @param subject what tells it from others of its kind
 * @param cases how often it happened, over what time, and the worst example
 */
public record Finding(
        ProcessId process,
        Kind kind,
        Severity severity,
        long windowStartNs,
        String subject,
        @Nullable String cause,
        @Nullable String runtime,
        @Nullable String location,
        Occurrences cases,
        @Nullable Harm harm,
        Suspect suspect,
        @Nullable String segmentKey,
        String message) {

    /** From least to most. */
    public enum Severity {
        INFO,
        WARNING,
        CRITICAL;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * What long polls cost.
     *
     * @param othersWaitedNs null if the process measures no scheduling delay
     * @param longestStallNs the longest single stretch among those that the stalled time sums
     */
    public record Harm(
            long workerLostNs,
            @Nullable Long othersWaitedNs,
            long runtimeStalledNs,
            long longestStallNs) {}

    /** The same for every row about this kind, process, window and subject. */
    public String id() {
        WireWriter identity = new WireWriter();
        process.write(identity);
        identity.text(kind.toString()).i64(windowStartNs).text(subject);
        return HexFormat.of().formatHex(Blake3.hash(identity.toByteArray()), 0, 16);
    }
}
