package dev.pollwatch.app.analyze;

import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.diagnose.evidence.HeldPolls;
import dev.pollwatch.diagnose.load.SchedulingDelay;
import dev.pollwatch.diagnose.machine.KernelWait;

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
                thresholds.whole(HeldPolls.LONG_POLL),
                thresholds.whole(SchedulingDelay.SLOW),
                thresholds.whole(KernelWait.SLOW),
                limit);
    }
}
