package dev.pollwatch.trace;

/** Bounds what a small, odd trace can make the decoder hold on to. */
final class MemoryBudget {
    /** A low limit on a segment's size should not refuse the small segments that it lets in. */
    private static final long LEAST_BYTES = 64 << 20;

    private final long limitBytes;
    private long usedBytes;

    MemoryBudget(long limitBytes) {
        this.limitBytes = Math.max(limitBytes, LEAST_BYTES);
    }

    void charge(long bytes) {
        usedBytes += bytes;
        if (usedBytes > limitBytes) {
            throw new TraceException(Damage.Kind.TOO_LARGE, "decoding needs more than " + (limitBytes >> 20) + " MiB");
        }
    }

    void refund(long bytes) {
        usedBytes -= bytes;
    }
}
