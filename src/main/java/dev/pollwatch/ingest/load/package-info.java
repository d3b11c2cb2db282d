/** Fetches, inflates and scans a segment's bytes, from files, object stores and bundles. */
package dev.pollwatch.ingest.load;
