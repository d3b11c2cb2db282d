package dev.pollwatch.ingest.discovery;

/**
 * One listing's share of the sweep for late uploads. The sweep goes by the clock, so it comes round however long a
 * listing takes.
 *
 * @param previousMs when the last listing that succeeded began
 */
record Sweep(long previousMs, long nowMs, long intervalMs) {
    Sweep {
        intervalMs = Math.max(1, intervalMs);
    }

    /** Each minute folder is due at a fixed offset into every interval. */
    boolean reaches(long minuteSeconds) {
        long momentMs = intervalMs * Math.floorMod(minuteSeconds / 60, 60) / 60;
        return Math.floorDiv(nowMs - momentMs, intervalMs) != Math.floorDiv(previousMs - momentMs, intervalMs);
    }

    long round() {
        return nowMs / intervalMs;
    }

    long previousRound() {
        return previousMs / intervalMs;
    }
}
