/** Numbers that can be merged in any order: windows, histograms, cases and trends. */
package dev.pollwatch.summary;
