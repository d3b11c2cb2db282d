/**
 * The diagnosis of one process. {@link dev.pollwatch.diagnose.Detectors} lists the detectors, and
 * {@link dev.pollwatch.diagnose.Diagnoser} runs them.
 */
package dev.pollwatch.diagnose;
