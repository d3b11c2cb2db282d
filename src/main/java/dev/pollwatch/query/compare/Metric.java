package dev.pollwatch.query.compare;

/** What is compared. Each is a time in nanoseconds that does not grow with the load. */
public enum Metric {
    /** The mean with the slowest 1% capped, so that a few preempted polls do not sway it. */
    COST_PER_POLL("cost per poll", 0.5),
    /** The plain mean, which is the one that sees rare and very long polls. */
    MEAN_DURATION("mean duration", 0.5),
    P99_DURATION("p99 duration", 0.5),
    P99_DELAY("p99 delay", 2),
    /** CPU time in one function. It explains a verdict, and does not decide it. */
    CPU_PER_POLL("CPU per poll", 0.5),
    P50_LATENCY("p50 latency", 1),
    P99_LATENCY("p99 latency", 2),
    /** The mean time that a request's task was running, which long waits cannot hide. */
    COST_PER_REQUEST("cost per request", 0.5),
    CPU_PER_REQUEST("CPU per request", 0.5);

    private static final double LEAST_CHANGE = 1.1;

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
     * The ratio that a change must exceed, up or down. Load alone moves these measures: caches warm up, batches grow,
     * and queues lengthen faster than the load does.
     */
    double tolerance(double loadRatio) {
        return LEAST_CHANGE * Math.pow(Math.max(loadRatio, 1 / loadRatio), loadExponent);
    }
}
