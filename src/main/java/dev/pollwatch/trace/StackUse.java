package dev.pollwatch.trace;

import java.util.List;

/**
 * A stack, with the times of its first and its last use in a trace.
 *
 * @param frames leaf first
 */
public record StackUse(StackTag tag, List<String> frames, long firstNs, long lastNs) {}
