/**
 * The state machines that turn one process's events into polls and samples, in plain Java.
 *
 * <ol>
 *   <li>{@link dev.pollwatch.rebuild.polls.Sequencer} joins segments into one order, and releases it in rounds.
 *   <li>{@link dev.pollwatch.rebuild.polls.PollAssembler} pairs one worker's starts and ends.
 *   <li>{@link dev.pollwatch.rebuild.polls.TaskShard} follows its tasks' readiness, and makes the rows.
 * </ol>
 *
 * <p>All times are monotonic unless a name says wall.
 */
package dev.pollwatch.rebuild.polls;
