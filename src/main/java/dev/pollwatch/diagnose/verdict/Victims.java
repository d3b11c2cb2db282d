package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.diagnose.rule.IncidentFacts;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The requests of other routes that an incident's effects hit.
 *
 * @param queue whether they wait for another task
 */
record Victims(long requests, int routes, @Nullable String firstRoute, boolean queue) {
    /** Those that hung are slow too when they end, so a route counts its largest. */
    static Victims among(List<Incident> effects, @Nullable String ownRoute) {
        List<Incident> others = effects.stream()
                .filter(one -> one.isAboutRequests() && !Objects.equals(one.route(), ownRoute))
                .toList();
        Map<String, Long> byRoute = others.stream()
                .collect(Collectors.toMap(one -> one.method() + " " + one.route(), Incident::occurrences, Math::max));
        return new Victims(
                byRoute.values().stream().mapToLong(Long::longValue).sum(),
                byRoute.size(),
                others.isEmpty() ? null : others.get(0).route(),
                others.stream().map(Incident::waited).anyMatch(waited -> waited != null && waited.isAnother()));
    }

    /** Counts the incident's own in. Null if there are no others. */
    @Nullable
    String with(long own) {
        return routes == 0 ? null : Human.count(requests + own, "request") + " to " + Human.count(routes + 1, "route");
    }

    String afterHeadline() {
        return routes == 0
                ? ""
                : "; %s to %s %s"
                        .formatted(
                                Human.count(requests, "request"),
                                routes == 1
                                        ? IncidentFacts.brief(String.valueOf(firstRoute))
                                        : Human.count(routes, "other route"),
                                queue ? "wait behind it" : "are hit too");
    }
}
