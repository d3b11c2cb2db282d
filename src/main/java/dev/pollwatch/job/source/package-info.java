/** The Flink source: an enumerator that plans steps, and readers that decode them. */
package dev.pollwatch.job.source;
