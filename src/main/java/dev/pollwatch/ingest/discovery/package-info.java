/**
 * From inputs to numbered splits, in plain Java: listing, identifying, and putting each process's segments in order.
 * {@link dev.pollwatch.ingest.discovery.Discovery} is the way in.
 */
package dev.pollwatch.ingest.discovery;
