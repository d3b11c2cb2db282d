package dev.pollwatch.diagnose.rule;

import java.util.Locale;

/** Whose fault something is. */
public enum Blame {
    /** The service's own code holds, burns or leaks something. */
    CODE,
    /** There was more ready work than workers, or than blocking threads. */
    LOAD,
    /** The process was paused, throttled or preempted. */
    MACHINE,
    /** Tokio ran its tasks on time, and requests wait for something else. */
    WAITING,
    /** Nothing was found. */
    NONE,
    /** The data cannot tell. */
    UNKNOWN;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
