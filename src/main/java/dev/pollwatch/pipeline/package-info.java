/**
 * The keyed stages, in plain Java. The job chains one Flink operator for each, and {@link
 * dev.pollwatch.pipeline.LocalPipeline} runs the same stages without Flink.
 */
package dev.pollwatch.pipeline;
