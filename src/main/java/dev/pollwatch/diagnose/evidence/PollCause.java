package dev.pollwatch.diagnose.evidence;

import dev.pollwatch.diagnose.rule.Blame;
import java.util.Locale;

/** Why a poll held its worker for so long. */
public enum PollCause {
    CPU(Blame.CODE),
    OFF_CPU(Blame.CODE),
    PREEMPTED(Blame.MACHINE),
    PAUSED(Blame.MACHINE),
    UNKNOWN(Blame.UNKNOWN);

    public final Blame blame;

    PollCause(Blame blame) {
        this.blame = blame;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
