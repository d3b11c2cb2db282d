package dev.pollwatch.diagnose;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Why something happened, for the kinds that can have more than one reason. */
public enum Cause {
    // Of a long poll, a stuck worker or unpolled work.
    CPU(Blame.CODE),
    OFF_CPU(Blame.CODE),
    PREEMPTED(Blame.MACHINE),
    PAUSED(Blame.MACHINE),
    UNKNOWN(Blame.UNKNOWN),

    // Of scheduling delays.
    WAKER(Blame.CODE),
    LONG_POLLS(Blame.CODE),
    LOAD(Blame.LOAD),
    MACHINE(Blame.MACHINE),

    // Of CPU contention, beside PREEMPTED and UNKNOWN.
    BLOCKED(Blame.CODE),

    // Of a paused process.
    LONG_PAUSE(Blame.MACHINE),
    REPEATED_PAUSES(Blame.MACHINE),

    // Of memory growth.
    HEAP(Blame.CODE),
    RSS(Blame.CODE);

    private final Blame blame;

    Cause(Blame blame) {
        this.blame = blame;
    }

    /** The cause that the findings table calls so. */
    static Optional<Cause> of(@Nullable String name) {
        return Arrays.stream(values()).filter(cause -> cause.toString().equals(name)).findFirst();
    }

    Blame blame() {
        return blame;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
