package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.diagnose.Blame;
import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.diagnose.Kind;
import java.util.List;
import java.util.Locale;
import java.util.Objects;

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

    /**
     * The share of a leak's tasks that waiting requests must account for. As little as half of the
     * tasks may be new, a queue that grows has half its final length on average, and the requests
     * still in it have no span yet.
     */
    private static final double LEAST_IN_FLIGHT_SHARE = 0.125;

    static Verdict of(
            List<Incident> ranked, List<Change> changes, Coverage coverage, Examined examined) {
        boolean spare = coverage.workersHadTime();
        Coverage.Counts read = coverage.counts();
        List<Incident> problems = ranked.stream().filter(Incident::isProblem).toList();
        Level level =
                problems.stream().anyMatch(one -> one.severity() == Severity.CRITICAL)
                        ? Level.CRITICAL
                        : Level.WARNING;
        if (!changes.isEmpty() && (problems.isEmpty() || outweighs(changes, problems, spare))) {
            return new Verdict(level, changes.get(0).blame(spare), changes.get(0).headline());
        } else if (!problems.isEmpty()) {
            return new Verdict(level, problems.get(0).blame(), problems.get(0).headline());
        } else if (read.polls() == 0) {
            return new Verdict(
                    Level.UNKNOWN,
                    Blame.UNKNOWN,
                    read.segments().isEmpty() && !examined.lacksRows()
                            ? "no data in this scope"
                            : "no polls were read, so there is no data on Tokio");
        } else if (examined.lacksItsRoutes()) {
            return new Verdict(
                    Level.UNKNOWN, Blame.UNKNOWN, "no request in this scope matches --route");
        }
        String seen = examined.noWarning(coverage);
        if (read.damaged() + read.missing() > 0 || examined.lacksRows()) {
            return new Verdict(Level.UNKNOWN, Blame.UNKNOWN, seen + ", but the data has gaps");
        }
        return new Verdict(
                Level.HEALTHY,
                Blame.NONE,
                seen
                        + (read.measuredPolls() == 0
                                ? ", but scheduling delay was not measured"
                                : "")
                        + examined.notExamined());
    }

    /**
     * A held or preempted worker also makes requests wait, since it does not drive I/O meanwhile.
     * So waiting takes the blame only where the incidents are far too slight to explain it.
     */
    private static boolean outweighs(List<Change> changes, List<Incident> problems, boolean spare) {
        if (changes.get(0).part() == Part.RUNNING) {
            // A few preemptions do not keep a route's median running time up.
            return problems.stream().allMatch(Incident::isMachineNoise);
        }
        List<Change> waits =
                changes.stream().filter(one -> one.blame(spare) == Blame.WAITING).toList();
        double costNs = 0;
        for (Incident problem : problems) {
            if (problem.kind() == Kind.TASK_LEAK && areWaitingRequests(problem, waits)) {
                continue;
            }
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
        double waitedNs = waits.stream().mapToDouble(Change::addedNs).sum();
        return changes.get(0).blame(spare) == Blame.WAITING && waitedNs > FAR_MORE * costNs;
    }

    /**
     * Requests that queue for a pool keep their tasks alive, which looks like a leak. By Little's
     * law, the time added to requests over the time that passed is how many more were in flight.
     */
    private static boolean areWaitingRequests(Incident leak, List<Change> waits) {
        double inFlight = 0;
        for (Change wait : waits) {
            long untilNs = Objects.requireNonNullElse(wait.untilNs(), leak.untilNs());
            if (wait.service().equals(leak.service())
                    && wait.sinceNs() < leak.untilNs()
                    && untilNs >= leak.untilNs()) {
                inFlight += (double) wait.addedNs() / (untilNs - wait.sinceNs());
            }
        }
        return inFlight >= LEAST_IN_FLIGHT_SHARE * leak.worst() * leak.hostCount();
    }
}
