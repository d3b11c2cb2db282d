package dev.pollwatch.query.report;

import static dev.pollwatch.base.text.Terminal.time;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.Terminal;
import dev.pollwatch.diagnose.verdict.AssessmentText;
import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.store.output.LeftOut;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The report's summary, for a terminal. */
public final class TextReport {
    private static final int MAX_LOCATIONS = 8;

    private TextReport() {}

    public static void print(
            Report report,
            List<LeftOut> leftOut,
            boolean explain,
            Function<Incident, @Nullable String> links,
            Terminal out) {
        new AssessmentText(report.assessment(), explain, out).print(links);
        LeftOut.lines(leftOut).forEach(line -> out.whole("  " + line));
        report.notes().forEach(note -> out.labelled("Note", note));
        RequestText.print(report.requests(), report.assessment(), out);
        totals(report.extent(), report.totals(), out);

        Outliers outliers = report.outliers();
        out.table(
                "Hosts that stand out",
                List.of("service", "host", "by", "value", "median host"),
                outliers.hosts(),
                one -> List.of(one.service(), one.host(), one.measure(), one.value(), one.median()));
        out.more(outliers.total() - outliers.hosts().size(), "host");

        out.table(
                "Busiest spawn locations (- is not measured)",
                List.of("polls", "busy", "p50", "p99", "longest", "p99 delay", "service", "spawned at"),
                report.locations().busiest().stream().limit(MAX_LOCATIONS).toList(),
                one -> List.of(
                        Human.count(one.polls()),
                        time(one.busyNs()),
                        time(one.p50DurationNs()),
                        time(one.p99DurationNs()),
                        time(one.maxDurationNs()),
                        time(one.p99DelayNs()),
                        one.service(),
                        one.name()));
        out.more(report.locations().total() - MAX_LOCATIONS, "location");
    }

    private static void totals(Extent extent, Totals totals, Terminal out) {
        if (extent.hosts() == 0 && totals.polls() == 0) {
            out.heading("Check --service, --host, --from and --to. Under watch, rows appear with the next checkpoint.");
            return;
        }
        out.heading(Human.count(extent.hosts(), "host")
                + (extent.fromNs() == null || extent.toNs() == null
                        ? ""
                        : ", from " + Human.time(extent.fromNs()) + " to " + Human.time(extent.toNs())));
        out.labelled("Poll duration", tail(totals.p99DurationNs(), totals.maxDurationNs()));
        out.labelled("Poll delay", tail(totals.p99DelayNs(), totals.maxDelayNs()));
        if (totals.busyShare() != null) {
            out.labelled(
                    "Busy",
                    Human.percent(totals.busyShare(), 1)
                            + " of "
                            + time(totals.observedNs())
                            + " of observed worker time");
        }
        if (totals.kernelWaitReadings() > 0) {
            out.labelled(
                    "Kernel wait",
                    "mean %s, longest %s; measured on %s of unparks"
                            .formatted(
                                    time(totals.meanKernelWaitNs()),
                                    time(totals.maxKernelWaitNs()),
                                    Human.percent((double) totals.kernelWaitReadings(), (double) totals.unparks())));
        }
    }

    private static String tail(@Nullable Long p99Ns, @Nullable Long maxNs) {
        return maxNs == null ? "not measured" : "p99 " + time(p99Ns) + ", longest " + time(maxNs);
    }
}
