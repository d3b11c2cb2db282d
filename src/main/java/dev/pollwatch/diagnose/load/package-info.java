/** Detectors of work that waits in a queue. */
package dev.pollwatch.diagnose.load;
