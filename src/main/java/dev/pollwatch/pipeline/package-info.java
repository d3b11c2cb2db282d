/**
 * The four keyed stages, in plain Java. The job runs each inside a Flink operator, and {@link
 * dev.pollwatch.pipeline.LocalPipeline} runs the same four on one thread.
 */
package dev.pollwatch.pipeline;
