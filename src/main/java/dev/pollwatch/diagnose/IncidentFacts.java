package dev.pollwatch.diagnose;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.trace.StackTag;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** What is known of an incident, and the phrases that its headline is made of. */
public record IncidentFacts(
        long occurrences,
        long worst,
        long longestStallNs,
        @Nullable String cause,
        @Nullable String route,
        @Nullable String location,
        @Nullable String function,
        @Nullable String callPath,
        @Nullable String culprit) {
    private static final int LONGEST_NAME = 60;
    private static final int LONGEST_ROUTE = 40;

    Map<String, String> phrases(Kind kind) {
        Cause why = Cause.of(cause).orElse(Cause.UNKNOWN);
        // The machine stops a poll anywhere, so its place would only mislead.
        String where = kind.blame(cause) == Blame.MACHINE ? "" : place(location);
        return Map.of(
                "occurrences", kind.occurrences(occurrences),
                "worst", kind.value(worst),
                "stall", Human.duration(longestStallNs),
                "cause", String.valueOf(cause),
                "where", where,
                "spawned", from(location),
                "function", inFunction(","),
                "activity", activity(why),
                "behind", behind(why),
                "holder", culprit == null ? "" : ", probably held by " + holder(culprit));
    }

    private String activity(Cause why) {
        return switch (why) {
            case CPU -> ", computing" + inFunction("");
            case OFF_CPU -> ", blocked" + inFunction("");
            case PREEMPTED -> ", while the kernel ran something else";
            case PAUSED -> ", while the whole process stood still";
            default -> ", of unknown cause";
        };
    }

    /** In a delay, the route and the function are those of the polls that were in the way. */
    private String behind(Cause why) {
        return switch (why) {
            case WAKER -> ", behind their waker" + place(culprit) + inFunction(",");
            case LONG_POLLS, UNKNOWN ->
                    culprit == null ? "" : ", behind polls" + place(culprit) + inFunction(",");
            case MACHINE -> ", while the process was kept from the CPU";
            default -> "";
        };
    }

    private String place(@Nullable String spawnLocation) {
        return route == null
                ? from(spawnLocation)
                : " in " + StringUtils.abbreviateMiddle(route, "…", LONGEST_ROUTE);
    }

    private static String from(@Nullable String spawnLocation) {
        return spawnLocation == null ? "" : " from " + tail(ShortNames.location(spawnLocation));
    }

    /** The innermost function is often a shared helper, and a caller the one to change. */
    private String inFunction(String lead) {
        // Release 0.1 stored no path, and named a library's function as readily as the service's.
        if (function == null || (callPath == null && !StackTag.isApplication(function))) {
            return "";
        }
        String callers =
                callPath == null
                        ? ""
                        : StringUtils.substringAfter(
                                StringUtils.substringBefore(callPath, " from async fn"), " from ");
        return lead
                + " in "
                + tail(ShortNames.function(function))
                + (callers.isEmpty() ? "" : " (from " + tail(callers) + ")");
    }

    private static String holder(String culprit) {
        return tail(culprit.replaceFirst("^([a-z_0-9]+::)++", ""));
    }

    private static String tail(String name) {
        return name.length() <= LONGEST_NAME
                ? name
                : "…" + StringUtils.right(name, LONGEST_NAME - 1);
    }
}
