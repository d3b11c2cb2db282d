package dev.pollwatch.rebuild.pass;

/**
 * One of several runtimes that share a name, or have none, in one window. The recorder reads their gauges in the same
 * order each time, which is all that tells them apart.
 */
public record Namesake(long windowStartNs, String runtime, int position) {}
