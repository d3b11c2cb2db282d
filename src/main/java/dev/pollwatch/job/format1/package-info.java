/**
 * Reads format 1, which release 0.1.0 stored. It rewrites bytes and knows nothing of today's classes, so it stays as it
 * is when they change.
 */
package dev.pollwatch.job.format1;
