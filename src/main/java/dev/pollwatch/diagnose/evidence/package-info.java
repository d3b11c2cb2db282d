/** Follows a process's events for what the detectors need beyond the sums of its windows. */
package dev.pollwatch.diagnose.evidence;
