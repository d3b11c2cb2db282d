package dev.pollwatch.query.compare;

import org.jspecify.annotations.Nullable;

/** What is compared. Each is a time in nanoseconds that does not grow with the number of polls. */
public enum Metric {
    /** The mean with the slowest 1% capped, so that a few preempted polls do not sway it. */
    COST_PER_POLL("cost per poll", 0.5),
    /** The plain mean, which is the one that sees rare and very long polls. */
    MEAN_DURATION("mean duration", 0.5),
    P99_DURATION("p99 duration", 0.5),
    P99_DELAY("p99 delay", 2),
    /** CPU time in one function. It explains a verdict, and does not decide it. */
    CPU_PER_POLL("CPU per poll", 0.5);

    private static final double LEAST_CHANGE = 1.1;
    private static final int LEAST_FOR_MEAN = 20;
    private static final int LEAST_FOR_P99 = 100;

    private final String label;
    private final double loadExponent;

    Metric(String label, double loadExponent) {
        this.label = label;
        this.loadExponent = loadExponent;
    }

    String label() {
        return label;
    }

    /**
     * The ratio that a change must exceed, up or down. Load alone moves these measures: caches warm
     * up, batches grow, and queues lengthen faster than the load does.
     */
    double tolerance(double loadRatio) {
        return LEAST_CHANGE * Math.pow(Math.max(loadRatio, 1 / loadRatio), loadExponent);
    }

    /** Null if the block has too few polls to tell. */
    @Nullable Double valueIn(Block block) {
        return switch (this) {
            case COST_PER_POLL -> block.polls() < LEAST_FOR_MEAN ? null : block.cappedMeanNs();
            case MEAN_DURATION ->
                    block.polls() < LEAST_FOR_MEAN
                            ? null
                            : (double) block.durationSumNs() / block.polls();
            case P99_DURATION -> block.polls() < LEAST_FOR_P99 ? null : block.p99DurationNs();
            case P99_DELAY -> block.measuredPolls() < LEAST_FOR_P99 ? null : block.p99DelayNs();
            case CPU_PER_POLL -> null;
        };
    }
}
