/** What a segment is: its key, its process, its clock, and what became of it. */
package dev.pollwatch.ingest.segment;
