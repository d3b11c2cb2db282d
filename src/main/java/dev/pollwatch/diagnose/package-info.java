/**
 * Window statistics and findings, in plain Java. Each stage reduces what it sees into a {@link
 * dev.pollwatch.diagnose.Digest}, and the {@link dev.pollwatch.diagnose.Diagnoser} joins a
 * process's digests and judges them on that process's own frontier.
 */
package dev.pollwatch.diagnose;
