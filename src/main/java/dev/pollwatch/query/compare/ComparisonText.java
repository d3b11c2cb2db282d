package dev.pollwatch.query.compare;

import dev.pollwatch.text.Human;
import dev.pollwatch.text.TextTable;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;

/** A comparison, for a terminal. */
public final class ComparisonText {
    static final String ALL_POLLS = "all polls";

    private ComparisonText() {}

    public static void print(Comparison comparison, PrintWriter out) {
        line(out, "Verdict: " + comparison.verdict());
        line(out, "  before  " + describe(comparison.before()));
        line(out, "  after   " + describe(comparison.after()));
        if (comparison.loadRatio() != null) {
            line(
                    out,
                    "  load    " + ratio(comparison.loadRatio()) + " polls per worker and second");
        }
        // With nothing to report, the measures of all polls show how close the sides are.
        List<Change> shown =
                comparison.changes().isEmpty()
                        ? comparison.others().stream()
                                .filter(change -> change.spawnLoc() == null)
                                .toList()
                        : comparison.changes();
        if (!shown.isEmpty()) {
            line(out, "");
            table(shown).print(out);
        }
        int rest = comparison.changes().size() + comparison.others().size() - shown.size();
        if (rest > 0) {
            line(
                    out,
                    "No clear change in "
                            + Human.count(rest, "more measure")
                            + "; --json lists them.");
        }
        comparison.notes().forEach(note -> line(out, "Note: " + note));
    }

    private static String describe(Side side) {
        return String.join(
                ", ",
                side.selector() + ": " + Human.count(side.hosts(), "host"),
                Human.count(side.windows(), "window"),
                Human.count(side.polls(), "poll"));
    }

    private static TextTable table(List<Change> changes) {
        TextTable table =
                new TextTable(
                        List.of(
                                "verdict",
                                "spawned at",
                                "measure",
                                "before",
                                "after",
                                "ratio",
                                "95% interval"),
                        Set.of(3, 4, 5));
        for (Change change : changes) {
            table.add(
                    List.of(
                            change.verdict().toString(),
                            Objects.toString(change.spawnLoc(), ALL_POLLS)
                                    + (change.movedFrom() == null
                                            ? ""
                                            : " (was " + change.movedFrom() + ")"),
                            change.metric().label()
                                    + (change.function() == null ? "" : " in " + change.function()),
                            Human.duration(change.beforeNs()),
                            Human.duration(change.afterNs()),
                            ratio(change.ratio()),
                            ratio(change.interval().low())
                                    + " to "
                                    + ratio(change.interval().high())));
        }
        return table;
    }

    private static String ratio(double ratio) {
        return ratio >= 1000
                ? "over 999×"
                : String.format(Locale.ROOT, ratio >= 10 ? "%.0f×" : "%.2f×", ratio);
    }

    private static void line(PrintWriter out, String text) {
        out.print(Human.printable(text) + "\n");
    }
}
