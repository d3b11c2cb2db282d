/** The output folder: its layout, its format version, its locks, and the files of its tables. */
package dev.pollwatch.store.output;
