package dev.pollwatch.query.compare;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A measure that has enough data on both sides to be judged. */
record Candidate(Metric metric, Compared subject, @Nullable String function, Estimate before, Estimate after) {
    private static final double FALSE_ALARM_RATE = 0.05;

    /** "Unchanged" must rule out a rise of this much beyond the tolerance. */
    private static final double LARGEST_UNSEEN_RISE = 1.5;

    /** A location with less of the workers' time than this cannot decide a release. */
    private static final double LEAST_BUSY_SHARE = 0.01;

    /** Nor can a change of delay below the resolution of Tokio's timers. */
    private static final double LEAST_DELAY_CHANGE_NS = 1e6;

    /** Nor can a step with less of its route's time than this. */
    private static final double LEAST_STEP_SHARE = 0.1;

    /** Nor can a change per request that no client could notice. */
    private static final double LEAST_REQUEST_CHANGE_NS = 1e5;

    /** Judges measures together, so that all their intervals hold at once (Bonferroni). */
    static List<Difference> judge(List<Candidate> candidates, double loadRatio) {
        return candidates.stream()
                .map(candidate -> candidate.judge(FALSE_ALARM_RATE / candidates.size(), loadRatio))
                .toList();
    }

    private Difference judge(double alpha, double loadRatio) {
        Difference.Interval interval = before.ratioTo(after, alpha);
        double tolerance = metric.tolerance(loadRatio);
        return new Difference(
                verdict(interval, tolerance),
                metric,
                subject.name().spawnLoc(),
                subject.movedFrom(),
                subject.name().route(),
                subject.name().method(),
                subject.name().step(),
                function,
                Math.round(before.value()),
                Math.round(after.value()),
                Difference.rounded(after.value() / before.value()),
                new Difference.Interval(Difference.rounded(interval.low()), Difference.rounded(interval.high())),
                Difference.rounded(tolerance));
    }

    private Outcome verdict(Difference.Interval interval, double tolerance) {
        if (matters() && interval.low() > tolerance) {
            return Outcome.REGRESSED;
        } else if (matters() && interval.high() < 1 / tolerance) {
            return Outcome.IMPROVED;
        }
        return interval.high() < tolerance * LARGEST_UNSEEN_RISE ? Outcome.UNCHANGED : Outcome.INCONCLUSIVE;
    }

    private boolean matters() {
        double changeNs = Math.abs(after.value() - before.value());
        if (subject.name().route() != null) {
            return subject.share() >= LEAST_STEP_SHARE && changeNs >= LEAST_REQUEST_CHANGE_NS;
        }
        return metric == Metric.P99_DELAY ? changeNs >= LEAST_DELAY_CHANGE_NS : subject.share() >= LEAST_BUSY_SHARE;
    }
}
