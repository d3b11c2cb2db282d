/** Whether the last run on an output finished, and where its checkpoints are. */
package dev.pollwatch.job.run;
