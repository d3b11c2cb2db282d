/** The Flink job that upgrades a savepoint, on the State Processor API. */
package dev.pollwatch.job.upgrade;
