/**
 * What to tell a person about a run: the ranked problems and the blind spots, which {@code analyze}
 * and {@code backfill} share, and the one-process analysis behind {@code analyze}.
 */
package dev.pollwatch.summary;
