package dev.pollwatch.assess;

import dev.pollwatch.findings.Kind;
import dev.pollwatch.text.Human;
import dev.pollwatch.text.Terminal;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An assessment for a terminal. */
public final class AssessmentText {
    private static final int SHOWN_INCIDENTS = 10;
    private static final int FURTHER_HEADLINES = 3;

    private final Assessment assessment;
    private final Terminal out;

    public AssessmentText(Assessment assessment, Terminal out) {
        this.assessment = assessment;
        this.out = out;
    }

    /** Prints all of it. The function gives a link to an incident, or null. */
    public void print(Function<Incident, @Nullable String> links) {
        List<Incident> shown = shown();
        Verdict verdict = assessment.verdict();
        out.line(
                verdict.level().name()
                        + " (blame: "
                        + verdict.blame()
                        + "): "
                        + verdict.headline());
        shown.stream()
                .filter(one -> one.isProblem() && !one.kind().isSymptom())
                .map(Incident::headline)
                .filter(headline -> !headline.equals(verdict.headline()))
                .limit(FURTHER_HEADLINES)
                .forEach(headline -> out.line("  Also: " + headline));

        out.heading(shown.isEmpty() ? "No findings." : "Worst findings");
        for (int i = 0; i < shown.size(); i++) {
            incident(i + 1, shown.get(i), links.apply(shown.get(i)));
        }
        out.more(assessment.incidents().size() - shown.size(), "incident");
        if (assessment.incidentsDropped()) {
            out.line("There were too many findings to hold, so the least are in no incident.");
        }
        coverage();
    }

    /** The worst of every kind comes before a second of any, so that no kind hides another. */
    private List<Incident> shown() {
        long spare =
                SHOWN_INCIDENTS
                        - assessment.incidents().stream().map(Incident::kind).distinct().count();
        Set<Kind> kinds = EnumSet.noneOf(Kind.class);
        Set<String> symptoms = new HashSet<>();
        List<Incident> shown = new ArrayList<>();
        for (Incident one : assessment.incidents()) {
            // One cause delays the tasks of many locations, and one of those says enough.
            boolean repeats =
                    one.kind().isSymptom()
                            && !symptoms.add(one.kind() + one.service() + "/" + one.hosts().get(0));
            if (kinds.add(one.kind()) || (!repeats && spare-- > 0)) {
                shown.add(one);
            }
        }
        return shown;
    }

    private void incident(int rank, Incident incident, @Nullable String link) {
        out.line(
                "%2s. %s %s on %s/%s: %s from %s to %s"
                        .formatted(
                                rank,
                                incident.severity(),
                                incident.kind(),
                                incident.service(),
                                Human.andMore(
                                        incident.hosts().get(0), incident.hostCount(), "host"),
                                incident.kind().occurrences(incident.occurrences()),
                                Human.time(incident.sinceNs()),
                                Human.time(incident.untilNs())));
        out.paragraph(
                "    ",
                (incident.occurrences() > 1 ? "In the worst window: " : "") + incident.message());
        if (incident.workerLostNs() != null && incident.occurrences() > 1) {
            out.line(
                    "    In all: worker time lost "
                            + Terminal.time(incident.workerLostNs())
                            + (incident.othersWaitedNs() == null
                                    ? ""
                                    : ", other tasks waited "
                                            + Terminal.time(incident.othersWaitedNs())));
        }
        if (link != null) {
            out.whole("    " + link);
        }
    }

    private void coverage() {
        Coverage.Counts counts = assessment.coverage();
        out.heading("Coverage");
        out.labelled(
                "Read",
                Human.count(counts.processes(), "process")
                        + ", "
                        + Human.count(counts.events(), "event")
                        + "; segments: "
                        + list(counts.segments()));
        counts.damage().forEach(damage -> out.line("  Damaged       " + damage));
        out.more(counts.damaged() - counts.damage().size(), "damaged segment");
        out.labelled(
                "Polls",
                counts.polls() == 0
                        ? "no data"
                        : Human.count(counts.polls())
                                + ", "
                                + Human.percent(
                                        (double) counts.measuredPolls(), (double) counts.polls())
                                + " with a measured scheduling delay");
        for (BlindSpot spot : assessment.notMeasured()) {
            out.labelled("Not measured", spot.what() + ":");
            out.labelled("", spot.remedy());
        }
        if (!counts.anomalies().isEmpty()) {
            out.labelled("Counted", list(counts.anomalies()));
        }
    }

    private static String list(Map<String, Long> counts) {
        return counts.isEmpty()
                ? "none"
                : counts.entrySet().stream()
                        .map(count -> Human.count(count.getValue()) + " " + count.getKey())
                        .collect(Collectors.joining(", "));
    }
}
