package dev.pollwatch.diagnose.requests;

import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.diagnose.rule.WaitedFor;
import dev.pollwatch.summary.Cause;
import org.jspecify.annotations.Nullable;

/** What to try about requests that wait for something in their own process. */
final class WaitAdvice {
    private WaitAdvice() {}

    /** Null if they wait for I/O or a timer, or it is not known for what. */
    static @Nullable String on(WaitedFor found, boolean servesQueue) {
        Cause cause = found.cause();
        String lead = (found.share() == null ? "They probably wait for " : "They wait for ") + found.name();
        if (cause.kind() == Cause.Kind.THREAD) {
            return "They wait for a thread, probably of the blocking pool. Look for what fills it, and give that threads of its own.";
        } else if (!found.isAnother()) {
            return null;
        } else if (cause.kind() == Cause.Kind.STALL) {
            return lead + ", during which the runtime drove no I/O. Shorten that poll; their peer is not slower.";
        } else if (servesQueue) {
            return lead + ", which serves them one by one. Move what it awaits out of its loop, or run more of it.";
        } else if (cause.route() != null) {
            return lead
                    + ", which holds a lock or a place in a pool meanwhile. Let go of that before the call, or give that route a pool of its own.";
        } else if (cause.spawnLoc() == null || ShortNames.isInDependency(cause.spawnLoc())) {
            return lead
                    + ". Requests of several routes hold a lock or a pool meanwhile. Hold it for less time, or make the pool larger.";
        }
        return lead + ". Look at what that awaits. If it holds a lock, do not hold it across that call.";
    }
}
