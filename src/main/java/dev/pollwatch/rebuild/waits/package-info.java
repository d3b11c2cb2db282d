/**
 * Follows each wait to its cause. A wake names the task that made it, so the wait went to whatever that task did
 * meanwhile, and if that was waiting in turn, to what it waited for. That leads from a lock to its holder, and from a
 * full channel to its consumer, with no event about either.
 */
package dev.pollwatch.rebuild.waits;
