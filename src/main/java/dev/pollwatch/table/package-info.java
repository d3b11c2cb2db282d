/** Each table's columns, declared once, and the Parquet files that hold them. */
package dev.pollwatch.table;
