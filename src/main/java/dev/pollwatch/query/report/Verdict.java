package dev.pollwatch.query.report;

import dev.pollwatch.text.Human;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/** The answer to "is Tokio the problem?". */
record Verdict(Level level, String headline, String detail) {
    enum Level {
        CRITICAL,
        WARNING,
        HEALTHY,
        UNKNOWN
    }

    static Verdict of(Totals totals, Incidents incidents, Completeness completeness) {
        Optional<Incident> worst =
                incidents.ranked().stream().filter(Incident::isProblem).findFirst();
        if (worst.isPresent()) {
            return blame(worst.get(), incidents, totals);
        } else if (totals.segments() == 0 && totals.polls() == 0) {
            return new Verdict(
                    Level.UNKNOWN,
                    "No data in this scope",
                    "Check --service, --host, --from and --to. Under watch, rows appear with the next checkpoint.");
        } else if (totals.polls() == 0) {
            return new Verdict(
                    Level.UNKNOWN,
                    "Cannot tell: no polls were recorded",
                    "The segments hold no Tokio polls. Any stack samples are still in the flame graphs.");
        }
        String seen = "Nothing above a threshold in " + Human.count(totals.polls(), "poll") + ".";
        return completeness.gaps().isEmpty()
                ? new Verdict(Level.HEALTHY, "No sign of a problem in Tokio", seen)
                : new Verdict(Level.UNKNOWN, "No problem seen, but the data has gaps", seen);
    }

    private static Verdict blame(Incident worst, Incidents incidents, Totals totals) {
        boolean critical = worst.frozen() || worst.severity().equals("critical");
        String where = Wording.hosts(worst.example().host(), worst.hostCount());
        String headline =
                worst.frozen()
                        ? "a runtime stalled for "
                                + Human.duration(worst.longestStallNs())
                                + " on "
                                + worst.example().host()
                        : StringUtils.uncapitalize(worst.title()) + " on " + where;
        return new Verdict(
                critical ? Level.CRITICAL : Level.WARNING,
                (worst.blamesKernel()
                                ? "It may be the machine: "
                                : critical ? "Yes: " : "Possibly: ")
                        + headline,
                Human.count(incidents.total(), "incident")
                        + ", with warnings or worse on "
                        + Human.count(incidents.troubledHosts())
                        + " of "
                        + Human.count(totals.hosts(), "host")
                        + ".");
    }
}
