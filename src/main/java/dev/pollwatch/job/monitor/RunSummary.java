package dev.pollwatch.job.monitor;

import dev.pollwatch.segment.SegmentStatus;
import dev.pollwatch.summary.CoverageLines;
import dev.pollwatch.summary.Problems;
import dev.pollwatch.summary.Totals;
import dev.pollwatch.table.Row;
import dev.pollwatch.table.Table;
import dev.pollwatch.text.Human;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** What a backfill says at its end, gathered from its rows in bounded space. */
final class RunSummary {
    private static final int KEPT_PROBLEMS = 500;
    private static final int SHOWN_POLLS = 3;

    private final Problems problems = new Problems(KEPT_PROBLEMS);
    private final Totals totals = new Totals();
    private final List<Row> longestPolls = new ArrayList<>();

    static boolean wasRead(Row segment) {
        return segment.get("key") != null
                && !segment.text("status").equals(SegmentStatus.DUPLICATE.toString());
    }

    /** Takes a row of any table. */
    void add(Row row) {
        totals.add(row);
        if (row.table() == Table.FINDINGS) {
            problems.add(row);
        } else if (row.table() == Table.SPAWN_WINDOWS && row.number("polls") > 0) {
            keepIfLongest(row);
        }
    }

    long damaged() {
        return totals.damaged();
    }

    private void keepIfLongest(Row window) {
        longestPolls.add(window);
        longestPolls.sort(Comparator.comparingLong((Row one) -> -one.number("max_duration_ns")));
        Set<String> seen = new HashSet<>();
        longestPolls.removeIf(
                one ->
                        !seen.add(Problems.host(one) + "\0" + one.get("spawn_loc"))
                                || seen.size() > SHOWN_POLLS);
    }

    List<String> lines() {
        List<String> lines = new ArrayList<>(problems.lines(true));
        lines.add(0, lines.isEmpty() ? "No findings." : "Worst findings:");
        lines.add("");
        lines.addAll(CoverageLines.of(totals));
        for (Row window : longestPolls) {
            lines.add(
                    CoverageLines.line(
                            "Longest",
                            Human.duration(window.number("max_duration_ns"))
                                    + " from "
                                    + Objects.toString(
                                            window.get("spawn_loc"), "an unknown location")
                                    + " on "
                                    + Problems.host(window)));
        }
        return lines;
    }

    void write(WireWriter out) {
        problems.write(out);
        totals.write(out);
        out.list(longestPolls, Row::write);
    }

    static RunSummary read(WireReader in) {
        RunSummary summary = new RunSummary();
        summary.problems.restore(in);
        summary.totals.restore(in);
        summary.longestPolls.addAll(in.list(Row::read));
        return summary;
    }
}
