package dev.pollwatch.stats;

import dev.pollwatch.timeline.SampleRows;

/** Tells one process's polls apart, as long as they have any length. */
public record PollId(int worker, long startNs) {

    static PollId holding(SampleRows samples, int row) {
        return new PollId(samples.samples().worker(row), samples.pollStartNs(row));
    }
}
