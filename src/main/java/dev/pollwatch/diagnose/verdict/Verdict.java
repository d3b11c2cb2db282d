package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.IncidentFacts;
import dev.pollwatch.diagnose.rule.Severity;
import dev.pollwatch.summary.RouteId;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** How bad it is, whose fault, and what happened, in one line. */
public record Verdict(Level level, Blame blame, String headline) {
    /** From worst to best. */
    public enum Level {
        CRITICAL,
        WARNING,
        UNKNOWN,
        HEALTHY;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    static Verdict of(List<Incident> ranked, List<Route> routes, Coverage coverage, Examined examined) {
        Coverage.Counts read = coverage.counts();
        List<Incident> problems = ranked.stream().filter(Incident::isProblem).toList();
        Level level =
                problems.stream().anyMatch(one -> one.severity() == Severity.CRITICAL) ? Level.CRITICAL : Level.WARNING;
        if (!problems.isEmpty()) {
            return new Verdict(level, problems.get(0).blame(), problems.get(0).headline());
        } else if (read.polls() == 0 && !examined.hasRequests()) {
            return new Verdict(
                    Level.UNKNOWN,
                    Blame.UNKNOWN,
                    read.segments().isEmpty() && !examined.lacksRows()
                            ? "no data in this scope"
                            : "no polls were read, so there is no data on Tokio");
        } else if (examined.lacksItsRoutes()) {
            return new Verdict(Level.UNKNOWN, Blame.UNKNOWN, "no request in this scope matches --route");
        }
        String seen = examined.noWarning(coverage);
        if (read.damaged() + read.missing() > 0 || examined.lacksRows()) {
            return new Verdict(Level.UNKNOWN, Blame.UNKNOWN, seen + ", but the data has gaps");
        }
        return new Verdict(
                Level.HEALTHY,
                Blame.NONE,
                seen
                        + (read.measuredPolls() == 0 ? ", but scheduling delay was not measured" : "")
                        + examined.notExamined()
                        + whereTheTimeGoes(routes));
    }

    private static String whereTheTimeGoes(List<Route> routes) {
        double allNs = routes.stream()
                .mapToDouble(route -> (double) route.latency().elapsedNs())
                .sum();
        return routes.stream()
                .max(Comparator.comparingLong(route -> route.latency().elapsedNs()))
                .filter(route -> allNs > 0)
                .map(route -> "; %s has %s of the requests' time%s"
                        .formatted(
                                RouteId.title(route.method(), IncidentFacts.brief(route.route())),
                                Human.percent((double) route.latency().elapsedNs(), allNs),
                                route.steps().stream()
                                        .filter(step -> step.share() > 0.5)
                                        .max(Comparator.comparingInt(Route.Step::depth))
                                        .map(step -> ", most in " + IncidentFacts.brief(step.name()))
                                        .orElse("")))
                .orElse("");
    }
}
