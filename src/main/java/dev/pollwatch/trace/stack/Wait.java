package dev.pollwatch.trace.stack;

/** What a thread was waiting for when the kernel switched it out. */
public enum Wait {
    /** It was in user code, or in a call that cannot block, so it was preempted. */
    NONE,
    SLEEP,
    LOCK,
    /** A write to standard output or a log. */
    OUTPUT,
    /** Any other call that can block: a file, a socket, a channel, another thread. */
    OTHER
}
