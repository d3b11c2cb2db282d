package dev.pollwatch.assess;

import dev.pollwatch.findings.Blame;
import dev.pollwatch.findings.Finding.Severity;
import dev.pollwatch.findings.Kind;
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

    /** By how much a slowdown must exceed all that the incidents could have cost. */
    private static final int FAR_MORE = 10;

    static Verdict of(List<Incident> ranked, List<Change> changes, Coverage coverage) {
        Coverage.Counts read = coverage.counts();
        List<Incident> problems = ranked.stream().filter(Incident::isProblem).toList();
        Level level =
                problems.stream().anyMatch(one -> one.severity() == Severity.CRITICAL)
                        ? Level.CRITICAL
                        : Level.WARNING;
        if (!changes.isEmpty() && (problems.isEmpty() || outweighs(changes, problems))) {
            return new Verdict(level, changes.get(0).blame(), changes.get(0).headline());
        } else if (!problems.isEmpty()) {
            return new Verdict(level, problems.get(0).blame(), problems.get(0).headline());
        } else if (read.polls() == 0) {
            return new Verdict(
                    Level.UNKNOWN,
                    Blame.UNKNOWN,
                    read.segments().isEmpty()
                            ? "no data in this scope"
                            : "no polls were read, so there is no data on Tokio");
        }
        String seen = "no warning in " + Human.count(read.polls(), "poll") + coverage.where();
        if (read.damaged() + read.missing() > 0) {
            return new Verdict(Level.UNKNOWN, Blame.UNKNOWN, seen + ", but the data has gaps");
        }
        return new Verdict(
                Level.HEALTHY,
                Blame.NONE,
                seen
                        + (read.measuredPolls() == 0
                                ? ", but scheduling delay was not measured"
                                : "")
                        + "; the blocking pool was not examined");
    }

    /**
     * A held or preempted worker also makes requests wait, since it does not drive I/O meanwhile.
     * So waiting takes the blame only where the incidents are far too slight to explain it.
     */
    private static boolean outweighs(List<Change> changes, List<Incident> problems) {
        double costNs = 0;
        for (Incident problem : problems) {
            if (!problem.unit().equals("ns")
                    || problem.frozenNs() > 0
                    || problem.kind() == Kind.STUCK_WORKER) {
                return false;
            }
            costNs +=
                    Math.max(
                            (double) problem.occurrences() * problem.worst(),
                            (double) problem.harmNs());
        }
        return changes.get(0).part() == Part.WAITING
                && changes.stream()
                                .filter(one -> one.part() == Part.WAITING)
                                .mapToDouble(Change::addedNs)
                                .sum()
                        > FAR_MORE * costNs;
    }
}
