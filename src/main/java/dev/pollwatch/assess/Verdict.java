package dev.pollwatch.assess;

import dev.pollwatch.findings.Blame;
import dev.pollwatch.findings.Finding.Severity;
import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.text.Human;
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

    static Verdict of(List<Incident> ranked, Coverage coverage) {
        List<Incident> problems = ranked.stream().filter(Incident::isProblem).toList();
        if (!problems.isEmpty()) {
            boolean critical =
                    problems.stream().anyMatch(one -> one.severity() == Severity.CRITICAL);
            return new Verdict(
                    critical ? Level.CRITICAL : Level.WARNING,
                    problems.get(0).blame(),
                    problems.get(0).headline());
        } else if (coverage.polls() == 0) {
            return new Verdict(
                    Level.UNKNOWN,
                    Blame.UNKNOWN,
                    coverage.statuses().isEmpty()
                            ? "no data in this scope"
                            : "no polls were read, so there is no data on Tokio");
        }
        String seen = "no warning in " + Human.count(coverage.polls(), "poll") + coverage.where();
        if (coverage.damaged() + coverage.segments(SegmentStatus.MISSING) > 0) {
            return new Verdict(Level.UNKNOWN, Blame.UNKNOWN, seen + ", but the data has gaps");
        }
        return new Verdict(
                Level.HEALTHY,
                Blame.NONE,
                seen
                        + (coverage.measuredPolls() == 0
                                ? ", but scheduling delay was not measured"
                                : "")
                        + "; the blocking pool was not examined");
    }
}
