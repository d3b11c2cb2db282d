package dev.pollwatch.app.analyze;

import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.config.Thresholds;

/**
 * What enters the lists of an analysis. Each time is the least that counts.
 *
 * @param limit how many cases each list keeps, or {@link #ALL}
 */
public record ListOptions(long longPollNs, long wakeDelayNs, long kernelWaitNs, int limit) {
    public static final int ALL = Integer.MAX_VALUE;

    /** The times at which findings begin. */
    public static ListOptions of(Thresholds thresholds, int limit) {
        return new ListOptions(
                thresholds.whole(Threshold.LONG_POLL),
                thresholds.whole(Threshold.DELAY),
                thresholds.whole(Threshold.KERNEL_WAIT),
                limit);
    }
}
