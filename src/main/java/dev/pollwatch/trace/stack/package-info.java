/** Reads a sampled stack: whose code each frame is, and whether the thread was waiting. */
package dev.pollwatch.trace.stack;
