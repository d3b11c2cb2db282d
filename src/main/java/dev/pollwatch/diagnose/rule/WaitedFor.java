package dev.pollwatch.diagnose.rule;

import dev.pollwatch.summary.Cause;
import org.jspecify.annotations.Nullable;

/**
 * What a finding's requests or tasks waited for.
 *
 * @param share of the time that they lost; null where nothing has woken them, and the cause is inferred
 * @param stuck the requests that are stuck in that place, if it is known
 */
public record WaitedFor(
        Cause cause, @Nullable Double share, @Nullable Long stuck) {
    /** Whether the chain ends in another task, whether or not it is known what that waited for. */
    public boolean isAnother() {
        return cause.hasPlace() && !cause.kind().endsAtWaiter();
    }

    /** For a headline. */
    public String name() {
        Cause brief = cause.in(
                cause.route() == null ? null : IncidentFacts.brief(cause.route()),
                cause.step() == null ? null : IncidentFacts.brief(cause.step()));
        return switch (cause.kind()) {
            case THREAD -> "the blocking pool";
            case STALL, IO_OR_TIMER -> brief.describe();
            case TASK, UNKNOWN -> brief.place();
        };
    }
}
