package dev.pollwatch.diagnose.rule;

import dev.pollwatch.summary.Part;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a finding about a route's requests has beyond the others.
 *
 * @param part the part of their time that grew most
 * @param onsetNs when the trouble began, which may be long before this finding
 * @param addedNs the time that the requests lost
 * @param ending null while it goes on
 */
public record RouteFacts(
        @Nullable String method,
        @Nullable String step,
        @Nullable Part part,
        long onsetNs,
        long addedNs,
        @Nullable Ending ending) {

    /** How a route's trouble ended. */
    public enum Ending {
        RECOVERED,
        IDLE,
        NEW_NORMAL;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
