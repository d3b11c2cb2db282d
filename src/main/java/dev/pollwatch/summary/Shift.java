package dev.pollwatch.summary;

import org.apache.commons.math3.stat.inference.GTest;

/**
 * The one test of change: is the share of bad cases higher than it usually is? It counts, since a mean is swayed by one
 * cold request, hides a short outage, and takes a rare cache miss for a trend.
 */
public record Shift(long usualBad, long usual, long bad, long all) {
    /** By chance that takes about 4,000 million tries, and a fleet's routes get many millions a week. */
    public static final double SURE = 40;

    public static final double LEAST_RISE = 3;

    public double share() {
        return (double) bad / (double) Math.max(1, all);
    }

    public double usualShare() {
        return (double) usualBad / (double) Math.max(1, usual);
    }

    /** The share over the usual one. Where none used to be bad, half of one stands in. */
    public double rise() {
        return share() * (double) usual / Math.max(0.5, (double) usualBad);
    }

    /** The statistic of the G-test, or 0 unless the share has risen. */
    public double g() {
        if (usual == 0 || share() <= usualShare()) {
            return 0;
        }
        double root = new GTest().rootLogLikelihoodRatio(bad, all - bad, usualBad, usual - usualBad);
        return Double.isNaN(root) ? 0 : root * root;
    }

    /** Whether the share has tripled, with at least so much evidence. */
    public boolean reaches(double leastG) {
        return rise() >= LEAST_RISE && g() >= leastG;
    }
}
