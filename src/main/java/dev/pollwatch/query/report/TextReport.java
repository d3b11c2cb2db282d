package dev.pollwatch.query.report;

import dev.pollwatch.query.TextTable;
import dev.pollwatch.text.Human;
import java.io.PrintWriter;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The report's summary, for a terminal. */
public final class TextReport {
    private static final int MAX_INCIDENTS = 10;
    private static final int MAX_LOCATIONS = 8;

    private final Report report;
    private final PrintWriter out;

    private TextReport(Report report, PrintWriter out) {
        this.report = report;
        this.out = out;
    }

    public static void print(Report report, PrintWriter out) {
        TextReport text = new TextReport(report, out);
        text.verdict();
        text.incidents();
        text.outliers();
        text.locations();
    }

    private void verdict() {
        Totals totals = report.totals();
        line("Is Tokio the problem? " + report.verdict().headline() + ".");
        line("  " + report.verdict().detail());
        if (totals.fromNs() != null && totals.toNs() != null) {
            line(
                    "  %s, %s, %s, from %s to %s"
                            .formatted(
                                    Human.count(totals.hosts(), "host"),
                                    Human.count(totals.processes(), "process"),
                                    Human.count(totals.segments(), "segment"),
                                    Human.time(totals.fromNs()),
                                    Human.time(totals.toNs())));
        }
        if (totals.polls() > 0) {
            line(
                    "  Polls             "
                            + Human.count(totals.polls())
                            + "; "
                            + tail(totals.p99DurationNs(), totals.maxDurationNs()));
            line("  Scheduling delay  " + tail(totals.p99DelayNs(), totals.maxDelayNs()));
        }
        if (totals.busyShare() != null) {
            line(
                    "  Busy              "
                            + Human.percent(totals.busyShare(), 1)
                            + " of "
                            + Wording.duration(totals.observedNs())
                            + " of observed worker time");
        }
        if (totals.kernelWaitReadings() > 0) {
            line(
                    "  Kernel wait       mean %s, longest %s; measured on %s of unparks"
                            .formatted(
                                    Wording.duration(totals.meanKernelWaitNs()),
                                    Wording.duration(totals.maxKernelWaitNs()),
                                    Wording.share(totals.kernelWaitReadings(), totals.unparks())));
        }
        report.completeness().gaps().forEach(gap -> line("  Gap: " + gap));
        report.completeness().notes().forEach(note -> line("  Note: " + note));
    }

    private static String tail(@Nullable Long p99Ns, @Nullable Long maxNs) {
        return maxNs == null
                ? "not measured"
                : "p99 " + Wording.duration(p99Ns) + ", longest " + Human.duration(maxNs);
    }

    private void incidents() {
        List<Incident> ranked = report.incidents().ranked();
        if (ranked.isEmpty()) {
            return;
        }
        heading("Problems, ranked by harm");
        int shown = Math.min(MAX_INCIDENTS, ranked.size());
        for (int i = 0; i < shown; i++) {
            incident(i + 1, ranked.get(i));
        }
        more(report.incidents().total() - shown, "incident");
    }

    private void incident(int rank, Incident incident) {
        String hosts = Wording.hosts(incident.example().host(), incident.hostCount());
        line(
                "%2d. %s on %s (%s, %s)"
                        .formatted(
                                rank,
                                incident.title(),
                                hosts,
                                incident.service(),
                                incident.severity()));
        StringJoiner subject = new StringJoiner(", ", "    ", "");
        if (!incident.functions().isEmpty()) {
            subject.add("in " + String.join(" and ", incident.functions()));
        }
        if (incident.spawnLoc() != null) {
            subject.add("spawned at " + incident.spawnLoc());
        }
        if (incident.runtime() != null) {
            subject.add("runtime " + incident.runtime());
        }
        line(subject.add("since " + Human.time(incident.startNs())).toString());
        line(
                "    "
                        + incident.figures().stream()
                                .map(f -> f.label() + " " + f.value())
                                .collect(Collectors.joining(", ")));
        if (incident.example().link() != null) {
            line("    " + incident.example().link());
        }
    }

    private void outliers() {
        Outliers outliers = report.outliers();
        if (outliers.hosts().isEmpty()) {
            return;
        }
        heading("Hosts that stand out");
        TextTable table =
                new TextTable(
                        List.of("service", "host", "by", "value", "median host"), Set.of(3, 4));
        outliers.hosts()
                .forEach(
                        o ->
                                table.add(
                                        List.of(
                                                o.service(),
                                                o.host(),
                                                o.measure(),
                                                o.value(),
                                                o.median())));
        table.print(out);
        more(outliers.total() - outliers.hosts().size(), "host");
    }

    private void locations() {
        List<SpawnLocations.Location> busiest =
                report.locations().busiest().stream().limit(MAX_LOCATIONS).toList();
        if (busiest.isEmpty()) {
            return;
        }
        heading("Busiest spawn locations");
        TextTable table =
                new TextTable(
                        List.of(
                                "service",
                                "spawned at",
                                "polls",
                                "busy",
                                "p50",
                                "p99",
                                "longest",
                                "p99 delay"),
                        Set.of(2, 3, 4, 5, 6, 7));
        for (SpawnLocations.Location location : busiest) {
            table.add(
                    List.of(
                            location.service(),
                            Objects.toString(location.spawnLoc(), "(unknown location)"),
                            Human.count(location.polls()),
                            Human.duration(location.busyNs()),
                            Wording.duration(location.p50DurationNs()),
                            Wording.duration(location.p99DurationNs()),
                            Wording.duration(location.maxDurationNs()),
                            Wording.duration(location.p99DelayNs())));
        }
        table.print(out);
        more(report.locations().total() - busiest.size(), "location");
    }

    private void heading(String text) {
        line("");
        line(text);
    }

    private void more(long count, String noun) {
        if (count > 0) {
            line("... and " + Human.count(count, "more " + noun));
        }
    }

    private void line(String text) {
        out.print(Human.printable(text) + "\n");
    }
}
