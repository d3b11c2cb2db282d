/**
 * The keyed stages, in plain Java. The job chains one Flink operator for each, and
 * {@link dev.pollwatch.job.stages.LocalPipeline} runs the same stages without Flink.
 */
package dev.pollwatch.job.stages;
