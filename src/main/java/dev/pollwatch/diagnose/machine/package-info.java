/** Detectors of a process that was kept from the CPU. */
package dev.pollwatch.diagnose.machine;
