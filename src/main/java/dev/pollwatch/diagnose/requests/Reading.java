package dev.pollwatch.diagnose.requests;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.diagnose.rule.Evidence;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.Outcome;
import dev.pollwatch.diagnose.rule.RouteFacts;
import dev.pollwatch.diagnose.rule.Rule;
import dev.pollwatch.diagnose.rule.Severity;
import dev.pollwatch.diagnose.rule.Suspect;
import dev.pollwatch.ingest.segment.ProcessId;
import dev.pollwatch.summary.Example;
import dev.pollwatch.summary.Occurrences;
import dev.pollwatch.summary.RouteId;
import dev.pollwatch.summary.Shift;
import dev.pollwatch.summary.Stretch;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a judge has to say about a route since it last spoke. It becomes a finding for each process that it bears on.
 *
 * @param rung the requests from here up are bad
 * @param usual the bad share to set a process's own against, or null for those in flight
 * @param count the bad requests that were not told of before, and {@code addedNs} what they lost
 */
record Reading(
        RouteId route,
        Kind kind,
        Outcome outcome,
        Diagnosis diagnosis,
        long onsetNs,
        Stretch time,
        int rung,
        @Nullable Shift usual,
        long count,
        long addedNs,
        RouteFacts.@Nullable Ending ending) {

    /** The last word on some trouble. */
    static Reading ending(RouteId route, Kind kind, Outcome outcome, long onsetNs, long endNs, RouteFacts.Ending how) {
        String message = route.title()
                + switch (how) {
                    case RECOVERED -> kind.equals(RequestsHung.KIND) ? " no longer hangs." : " has recovered.";
                    case IDLE -> " has had too few requests for long to show that its trouble goes on.";
                    case NEW_NORMAL ->
                        " has been like this for " + Human.duration(endNs - onsetNs) + ", so it counts as normal now.";
                };
        Diagnosis over = new Diagnosis(null, Suspect.NONE, null, null, Map.of(), 0, message, "");
        return new Reading(route, kind, outcome, over, onsetNs, new Stretch(endNs, endNs), 0, null, 0, 0, how);
    }

    Reading with(Diagnosis other) {
        return new Reading(route, kind, outcome, other, onsetNs, time, rung, usual, count, addedNs, ending);
    }

    Reading asWarning() {
        Map<String, Double> figures = new LinkedHashMap<>(outcome.evidence().figures());
        figures.remove(Rise.IS_DOWN.figure());
        Outcome milder =
                new Outcome(outcome.rule(), new Evidence(outcome.evidence().rule(), figures));
        return new Reading(route, kind, milder, diagnosis, onsetNs, time, rung, usual, count, addedNs, ending);
    }

    /** For a process that had some share of its bad requests. */
    Finding findingOn(ProcessId process, double share, Function<Example, @Nullable String> segments) {
        Outcome cause = diagnosis.cause();
        Evidence evidence =
                cause == null ? outcome.evidence() : outcome.evidence().then(cause.evidence());
        Map<String, Double> figures = new LinkedHashMap<>(evidence.figures());
        figures.putAll(diagnosis.figures());
        Example example = new Example(diagnosis.worst(), time.fromNs(), time.toNs(), Example.NO_WORKER, null, 0, null);
        // An ending has the time of the last finding before it, and must not have its id.
        long windowNs = ending == null ? time.fromNs() : -time.toNs();
        return new Finding(
                process,
                Finding.idOf(process, kind, windowNs, route.title()),
                kind,
                ending == null ? outcome.severity() : Severity.INFO,
                route.title(),
                cause == null
                        ? Optional.ofNullable(outcome.rule().cause())
                                .map(Rule.Cause::name)
                                .orElse(null)
                        : cause.cause().name(),
                null,
                null,
                new Occurrences(Math.round(share * (double) count), 0, time.fromNs(), time.toNs(), example),
                null,
                diagnosis.suspect().withRoute(route.route()),
                segments.apply(example),
                (diagnosis.message() + " " + diagnosis.advice()).strip(),
                new Evidence(evidence.rule(), figures),
                new RouteFacts(
                        route.method(),
                        diagnosis.step(),
                        diagnosis.part(),
                        onsetNs,
                        Math.round(share * (double) addedNs),
                        ending),
                diagnosis.waitedFor());
    }
}
