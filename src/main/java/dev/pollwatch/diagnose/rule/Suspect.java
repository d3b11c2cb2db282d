package dev.pollwatch.diagnose.rule;

import dev.pollwatch.base.text.ShortNames;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The code that a finding points at.
 *
 * @param callPath the function and its callers as one text, for people
 * @param callers the function's own callers, innermost first
 * @param culprit what else is behind it: a lock's holder, or where the polls that delayed others were spawned
 */
public record Suspect(
        @Nullable String route,
        @Nullable String function,
        @Nullable String callPath,
        List<String> callers,
        @Nullable String stackId,
        @Nullable String culprit,
        @Nullable String culpritRoute) {
    public static final Suspect NONE = new Suspect(null, null, null, List.of(), null, null, null);

    public Suspect withRoute(@Nullable String other) {
        return new Suspect(other, function, callPath, callers, stackId, culprit, culpritRoute);
    }

    public Suspect withCulprit(@Nullable String name, @Nullable String itsRoute) {
        return new Suspect(route, function, callPath, callers, stackId, name, itsRoute);
    }

    /** Such as {@code " in /cart"}, or nothing. */
    public static String inRoute(@Nullable String route) {
        return route == null ? "" : " in " + ShortNames.route(route);
    }

    /** Such as {@code " in shop::etag (from render from search)"}, or nothing. */
    public String inFunction() {
        String from = callers.isEmpty() ? "" : " (from " + String.join(" from ", callers) + ")";
        return function == null ? "" : " in " + function + from;
    }
}
