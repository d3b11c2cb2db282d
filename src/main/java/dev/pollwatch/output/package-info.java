/** The output folder: its layout, its format version, and what earlier runs wrote there. */
package dev.pollwatch.output;
