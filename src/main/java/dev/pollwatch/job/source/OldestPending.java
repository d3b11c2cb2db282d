package dev.pollwatch.job.source;

import org.apache.flink.api.connector.source.SourceEvent;

/** Tells readers the opening time of the oldest segment that no reader has been given yet. */
record OldestPending(long timeMs) implements SourceEvent {}
