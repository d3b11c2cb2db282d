/** Detectors of what keeps growing. */
package dev.pollwatch.diagnose.memory;
