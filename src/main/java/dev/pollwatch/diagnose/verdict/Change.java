package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.diagnose.rule.Blame;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * A route that became clearly slower.
 *
 * @param untilNs null if it still was at the end
 * @param beforeNs the median over windows of the mean request, as is {@code afterNs}
 * @param step the deepest that explains most of it; null if none does
 * @param part the part that grew most
 * @param suspect what the step waits for, if task dumps tell
 * @param addedNs the rise, times the requests that had it
 */
public record Change(
        String service,
        String route,
        @Nullable String method,
        long sinceNs,
        @Nullable Long untilNs,
        long beforeNs,
        long afterNs,
        @Nullable String step,
        Part part,
        @Nullable String suspect,
        long addedNs,
        String rule,
        Map<String, Number> evidence) {
    private static final int LONGEST_NAME = 40;

    /**
     * Longer polls or delays alone do not tell code and load from a busy machine. Without wakes, time between polls is
     * no delay if the workers had time to spare.
     */
    Blame blame(Coverage coverage) {
        return part == Part.WAITING || (part == Part.UNKNOWN && coverage.workersHadTime(service))
                ? Blame.WAITING
                : Blame.UNKNOWN;
    }

    String headline() {
        return Route.title(method, brief(route))
                + " went from "
                + Human.duration(beforeNs)
                + " to "
                + Human.duration(afterNs)
                + ", "
                + part.phrase()
                + (step == null ? "" : " in " + brief(step))
                + (suspect == null ? "" : ", probably for " + suspect)
                + ", since "
                + Human.time(sinceNs);
    }

    private static String brief(String name) {
        return StringUtils.abbreviateMiddle(name, "…", LONGEST_NAME);
    }
}
