package dev.pollwatch.ingest.discovery;

/**
 * How far back a watch looks. Both times come from the output, and not from when it happens to start.
 *
 * @param sinceMs without {@code --from}, files that were last modified before this are history
 * @param listFromMs where earlier runs left off, from which a bucket is listed whole
 */
public record Horizon(long sinceMs, long listFromMs) {
    public static final Horizon ALL = new Horizon(Long.MIN_VALUE, Long.MIN_VALUE);
}
