/** Thin Flink shells around the plain stages, and the sinks. */
package dev.pollwatch.job.operator;
