/** The Parquet writers: a column at a time for large tables, a row at a time for the rest. */
package dev.pollwatch.store.parquet;
