/** Detectors of code that holds or wastes workers. */
package dev.pollwatch.diagnose.polls;
