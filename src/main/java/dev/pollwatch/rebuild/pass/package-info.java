/**
 * Gathers what the detectors see in one pass: the sums of windows, and the single polls, delays and waits that are
 * worth a closer look.
 */
package dev.pollwatch.rebuild.pass;
