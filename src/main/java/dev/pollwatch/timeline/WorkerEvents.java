package dev.pollwatch.timeline;

/**
 * One worker's share of a round: its starts, ends, parks, unparks and samples.
 *
 * @param firstRow where its list of events begins
 * @param firstSample where its list of samples begins
 * @param globalQueue that of its runtime
 */
public record WorkerEvents(
        RoundEvents all, int worker, int firstRow, int firstSample, QueueDepths globalQueue) {

    public Round round() {
        return all.round();
    }

    public boolean hasLocalQueue() {
        return all.view().hasLocalQueues();
    }
}
