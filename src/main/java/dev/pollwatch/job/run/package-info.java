/** A run's hold on its output: the lock, the record of whether it finished, and its checkpoints. */
package dev.pollwatch.job.run;
