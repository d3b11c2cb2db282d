/**
 * Follows what the application did beside the runtime: its spans and where their time went, its heap, what its tasks
 * await, and its use of resources.
 */
package dev.pollwatch.rebuild.requests;
