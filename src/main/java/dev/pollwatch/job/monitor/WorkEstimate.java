package dev.pollwatch.job.monitor;

import dev.pollwatch.discovery.Discovery;
import dev.pollwatch.job.config.JobSettings;
import dev.pollwatch.segment.SegmentSplit;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.text.Human;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a job is about to read, as the client sees it before it starts one.
 *
 * @param hasWork whether there is anything to read or to report
 */
public record WorkEstimate(long segments, long bytes, long skipped, boolean hasWork) {

    /** Checks the inputs, and says what will be read. A watch has no plan. */
    public static @Nullable WorkEstimate announce(JobSettings settings, PrintWriter err)
            throws IOException {
        if (settings.continuous()) {
            Discovery.requireReachable(settings.discovery());
            err.println(
                    Human.printable(
                            "Watching " + String.join(", ", settings.discovery().inputs()) + "."));
            return null;
        }
        WorkEstimate plan = of(settings);
        err.println(plan.describe());
        return plan;
    }

    private static WorkEstimate of(JobSettings settings) throws IOException {
        Discovery discovery = new Discovery(settings.discovery());
        Discovery.Listing listing = discovery.listOrRefuse();
        List<SegmentSplit> splits = discovery.apply(listing, settings.readLedger());
        long segments = splits.stream().filter(split -> split.file() != null).count();
        long copies =
                splits.stream().filter(split -> split.verdict() == SegmentStatus.DUPLICATE).count();
        return new WorkEstimate(
                segments,
                splits.stream().mapToLong(SegmentSplit::bytesToRead).sum(),
                Math.max(0, listing.segmentsInScope() - segments - copies),
                !splits.isEmpty());
    }

    private String describe() {
        if (!hasWork) {
            return "Nothing new: " + Human.count(skipped, "segment") + " read before.";
        }
        return "Reading "
                + Human.count(segments, "segment")
                + " ("
                + Human.bytes(bytes)
                + ")"
                + (skipped == 0 ? "." : ", and skipping " + Human.count(skipped) + " read before.");
    }
}
