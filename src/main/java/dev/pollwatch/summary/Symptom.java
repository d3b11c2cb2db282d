package dev.pollwatch.summary;

/** What a window counts the occurrences of. Whether they make a finding is judged when it closes. */
public enum Symptom {
    SCHEDULING_DELAY,
    QUEUE_DEPTH,
    IDLE_WITH_WORK,
    KERNEL_WAIT,
    CPU_CONTENTION
}
