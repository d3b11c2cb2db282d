/** Segments as files: keys, layouts, gzip and bundles, and what reading one gives. */
package dev.pollwatch.segment;
