/** The record of what has been read into an output, by which nothing is read twice. */
package dev.pollwatch.ingest.ledger;
