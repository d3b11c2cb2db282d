/** DuckDB over {@code OUT}: its tables as views, and what {@code sql} and {@code schema} print. */
package dev.pollwatch.query;
