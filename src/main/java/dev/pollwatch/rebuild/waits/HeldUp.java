package dev.pollwatch.rebuild.waits;

/** The time that a task lost to another's long poll on some worker. */
public record HeldUp(int worker, long fromNs, long lengthNs) {}
