/** The detectors. They judge one process's statistics by that process's own frontier. */
package dev.pollwatch.diagnose;
