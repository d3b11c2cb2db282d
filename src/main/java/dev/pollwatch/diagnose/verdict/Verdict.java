package dev.pollwatch.diagnose.verdict;

import static dev.pollwatch.diagnose.rule.Condition.atLeast;
import static dev.pollwatch.diagnose.rule.Condition.is;
import static dev.pollwatch.diagnose.rule.Condition.over;

import dev.pollwatch.base.config.Thresholds;
import dev.pollwatch.diagnose.memory.TaskLeak;
import dev.pollwatch.diagnose.polls.StuckWorker;
import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.Rule;
import dev.pollwatch.diagnose.rule.Severity;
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

    private static final Rule<Weights> RUNNING = Rule.of(
            "running_over_noise",
            "A route that runs longer leads the verdict if the incidents are only the machine's noise. A few preemptions do not keep a median up.",
            is("running_grew", weights -> weights.first.part() == Part.RUNNING),
            is("only_noise", Weights::onlyNoise));
    private static final Rule<Weights> WAITING = Rule.of(
            "waiting_over_incidents",
            "A held or preempted worker also makes requests wait, since it drives no I/O meanwhile. So a change leads only where the incidents could not have cost nearly as much as the added waiting.",
            over("times_their_cost", weights -> weights.waitedNs / Math.max(1, weights.costNs), 10));
    private static final Rule<Double> IN_FLIGHT = Rule.of(
            "leak_is_waiting_requests",
            "Requests that queue keep their tasks alive, which looks like a leak. By Little's law, the time added to them over the time that passed is how many more were in flight. As little as half of the tasks may be new, a growing queue has half its final length on average, and those still in it have no span yet.",
            atLeast("in_flight_share", share -> share, 0.125));

    static final List<Rule<?>> RULES = List.of(RUNNING, WAITING, IN_FLIGHT);

    /** The worst change against the incidents, whose cost is infinite where it is no bounded time. */
    private record Weights(Change first, boolean onlyNoise, double waitedNs, double costNs) {}

    static Verdict of(List<Incident> ranked, List<Change> changes, Coverage coverage, Examined examined) {

        Coverage.Counts read = coverage.counts();
        List<Incident> problems = ranked.stream().filter(Incident::isProblem).toList();
        Level level =
                problems.stream().anyMatch(one -> one.severity() == Severity.CRITICAL) ? Level.CRITICAL : Level.WARNING;
        if (!changes.isEmpty() && (problems.isEmpty() || outweighs(changes, problems, coverage))) {
            return new Verdict(
                    level, changes.get(0).blame(coverage), changes.get(0).headline());
        } else if (!problems.isEmpty()) {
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
                        + examined.notExamined());
    }

    private static boolean outweighs(List<Change> changes, List<Incident> problems, Coverage coverage) {
        List<Change> waits = changes.stream()
                .filter(one -> one.blame(coverage) == Blame.WAITING)
                .toList();
        double costNs = problems.stream()
                .filter(one -> !areWaitingRequests(one, waits))
                .mapToDouble(Verdict::mostCostNs)
                .sum();
        Weights weights = new Weights(
                changes.get(0),
                problems.stream().allMatch(Incident::isMachineNoise),
                waits.stream().mapToDouble(Change::addedNs).sum(),
                costNs);
        return Rule.first(List.of(RUNNING, WAITING), weights, Thresholds.DEFAULT)
                .holds();
    }

    private static double mostCostNs(Incident problem) {
        boolean bounded = problem.unit().equals("ns")
                && problem.frozenNs() == 0
                && !problem.kind().equals(StuckWorker.KIND);
        return bounded
                ? Math.max((double) problem.occurrences() * (double) problem.worst(), (double) problem.harmNs())
                : Double.POSITIVE_INFINITY;
    }

    private static boolean areWaitingRequests(Incident leak, List<Change> waits) {
        double inFlight = 0;
        for (Change wait : waits) {
            long untilNs = Objects.requireNonNullElse(wait.untilNs(), leak.untilNs());
            if (wait.service().equals(leak.service()) && wait.sinceNs() < leak.untilNs() && untilNs >= leak.untilNs()) {
                inFlight += (double) wait.addedNs() / (untilNs - wait.sinceNs());
            }
        }
        double share = inFlight / (double) leak.worst() / leak.hostCount();
        return leak.kind().equals(TaskLeak.KIND)
                && IN_FLIGHT.weigh(share, Thresholds.DEFAULT).holds();
    }
}
