package dev.pollwatch.trace.stack;

/** What a thread was waiting for when the kernel switched it out. */
public enum Wait {
    /** It was in user code, or in a call that cannot block, so it was preempted. */
    NONE,
    SLEEP,
    LOCK,
    /** A write to standard output or a log. */
    OUTPUT,
    /** A call on a file, which takes as long as the disk does. */
    FILE,
    /** Any other call that can block: a socket, a channel, another thread. */
    OTHER
}
