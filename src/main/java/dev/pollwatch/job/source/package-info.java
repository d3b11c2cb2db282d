/** The Flink source: an enumerator that plans splits, and readers that decode them. */
package dev.pollwatch.job.source;
