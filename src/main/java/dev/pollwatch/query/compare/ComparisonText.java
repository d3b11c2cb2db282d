package dev.pollwatch.query.compare;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.base.text.Terminal;
import dev.pollwatch.store.output.LeftOut;
import java.util.List;
import java.util.Locale;

/** A comparison, for a terminal. */
public final class ComparisonText {
    private ComparisonText() {}

    public static void print(Comparison comparison, Terminal out) {
        out.line("Verdict: " + comparison.verdict());
        out.line("  before  " + describe(comparison.before()));
        out.line("  after   " + describe(comparison.after()));
        if (comparison.loadRatio() != null) {
            out.line("  load    "
                    + ratio(comparison.loadRatio())
                    + (comparison.before().requests() > 0 ? " requests" : " polls")
                    + " per worker and second");
        }
        // With nothing to report, the broadest measures show how close the sides are.
        List<Difference> shown = comparison.changes().isEmpty()
                ? comparison.others().stream()
                        .filter(change -> change.subject().equals(Compared.Name.ALL_POLLS)
                                || (change.metric() == Metric.P50_LATENCY && change.step() == null))
                        .toList()
                : comparison.changes();
        if (!shown.isEmpty()) {
            out.line("");
            out.table(
                    List.of("verdict", "route or location", "measure", "before", "after", "ratio", "95% interval"),
                    shown,
                    ComparisonText::cells);
        }
        int rest = comparison.changes().size() + comparison.others().size() - shown.size();
        if (rest > 0) {
            out.line("No clear change in " + Human.count(rest, "more measure") + "; --json lists them.");
        }
        comparison.notes().forEach(note -> out.paragraph("Note: ", note));
        LeftOut.lines(comparison.leftOut()).forEach(out::whole);
    }

    private static String describe(Side side) {
        return String.join(
                        ", ",
                        side.selector() + ": " + Human.count(side.hosts(), "host"),
                        Human.count(side.windows(), "window"),
                        Human.count(side.polls(), "poll"))
                + (side.requests() > 0 ? ", " + Human.count(side.requests(), "request") : "");
    }

    private static List<String> cells(Difference change) {
        String moved = change.movedFrom() == null ? "" : ShortNames.location(change.movedFrom());
        return List.of(
                change.verdict().toString(),
                change.subject()
                        + (moved.isEmpty() || moved.equals(change.subject().toString()) ? "" : " (was " + moved + ")"),
                change.metric().label()
                        + (change.function() == null ? "" : " in " + ShortNames.function(change.function())),
                change.unit().show(change.before()),
                change.unit().show(change.after()),
                ratio(change.ratio()),
                ratio(change.interval().low()) + " to "
                        + ratio(change.interval().high()));
    }

    private static String ratio(double ratio) {
        return ratio >= 1000 ? "over 999×" : String.format(Locale.ROOT, ratio >= 10 ? "%.0f×" : "%.2f×", ratio);
    }
}
