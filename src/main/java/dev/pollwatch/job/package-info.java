/** The Flink job: its options, its main class, and the graph that joins the packages below. */
package dev.pollwatch.job;
