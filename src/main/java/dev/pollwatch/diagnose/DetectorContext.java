package dev.pollwatch.diagnose;

import dev.pollwatch.base.config.Settings;
import dev.pollwatch.base.config.Threshold;
import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.diagnose.evidence.Machine;
import dev.pollwatch.ingest.segment.Ending;
import dev.pollwatch.rebuild.pass.Progress;
import dev.pollwatch.rebuild.polls.ProcessView;
import dev.pollwatch.rebuild.polls.Round;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.trace.stack.OwnCode;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What every detector needs at hand to raise a finding about one process, at one report. */
record DetectorContext(
        Settings settings,
        Progress progress,
        Abilities coverage,
        RecentSegments segments,
        Machine machine,
        OwnCode ownCode,
        Consumer<Finding> out) {

    /** How long after a poll or a window has ended the waits that it caused may still end. */
    private static final long GRACE_NS = 2_000_000_000L;

    ProcessView view() {
        return progress.view();
    }

    Round round() {
        return progress.round();
    }

    Thresholds thresholds() {
        return settings.thresholds(view().process().service());
    }

    /** Whether the process has gone quiet or ended, so that nothing should wait any longer. */
    boolean flushes() {
        return round().ending().atLeast(Ending.FLUSH);
    }

    /** False until something has been released. */
    boolean hasBegun() {
        return flushes() || round().untilNs() != Long.MIN_VALUE;
    }

    /** What ended by this monotonic time has done all its harm. */
    long settledNs() {
        return flushes() ? Long.MAX_VALUE : round().untilNs() - GRACE_NS;
    }

    /** Windows that end by this time are closed. */
    long closedWallNs() {
        return flushes() ? Long.MAX_VALUE : settledNs() + round().offsetNs();
    }

    boolean isClosed(long windowStartNs) {
        return hasBegun() && windowStartNs + settings.windowNs() <= closedWallNs();
    }

    /**
     * The time up to which something that has not ended is known to have gone on. Without a drain,
     * its end may just be stranded in a thread's buffer, and in a pause nothing goes on.
     *
     * @param corroborated whether samples or gauges bear it out
     */
    long ongoingUntilNs(boolean corroborated) {
        long drainedNs = corroborated ? progress.likelyDrainedUntilNs() : progress.drainedUntilNs();
        return machine.heartbeat().aliveUntil(Math.min(round().untilNs(), drainedNs));
    }

    /** Whether some cases are enough in number, and as a share of all that could have been. */
    boolean isCommon(Occurrences cases, long among, Threshold share) {
        return cases.count() >= thresholds().whole(Threshold.LEAST_COUNT)
                && cases.count() >= thresholds().get(share) * among;
    }

    FindingBuilder finding(Kind kind, Severity severity, Occurrences cases) {
        return new FindingBuilder(this, kind, severity, cases);
    }

    static String tasksFrom(@Nullable String location) {
        return location == null ? "an unknown location" : ShortNames.location(location);
    }
}
