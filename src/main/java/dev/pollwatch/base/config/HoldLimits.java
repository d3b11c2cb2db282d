package dev.pollwatch.base.config;

import java.io.Serializable;

/** How much a process may hold back before its frontier is forced. */
public record HoldLimits(long maxDelayNs, long maxBytes) implements Serializable {}
