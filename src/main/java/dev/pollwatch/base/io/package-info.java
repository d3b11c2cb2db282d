/** Paths, listings and Hive escaping, over any Flink file system. */
package dev.pollwatch.base.io;
