/** {@code pollwatch serve}: the report as a live, read-only site. Not part of the job jar. */
package dev.pollwatch.app.serve;
