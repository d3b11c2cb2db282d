package dev.pollwatch.summary;

/** Readings beyond a cutoff, which a window counts. Whether they make a finding is judged when it closes. */
public enum Excess {
    SCHEDULING_DELAY,
    QUEUE_DEPTH,
    IDLE_WITH_WORK,
    KERNEL_WAIT,
    CPU_CONTENTION
}
