/**
 * dial9's bytes as event columns.
 *
 * <p>A trace is read twice. {@link dev.pollwatch.trace.TraceScanner} checks every frame and notes where the ranges of
 * events lie. {@link dev.pollwatch.trace.OrderedEvents} then decodes each range only when the merge reaches it, so a
 * segment costs little more memory than its own bytes.
 */
package dev.pollwatch.trace;
