package dev.pollwatch.job.monitor;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.Terminal;
import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.diagnose.evidence.Phrases;
import dev.pollwatch.diagnose.verdict.AssessmentText;
import dev.pollwatch.diagnose.verdict.Assessor;
import dev.pollwatch.store.table.FindingRow;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Rows;
import dev.pollwatch.store.table.Table;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What a backfill says at its end, gathered from its rows in bounded space. */
final class RunSummary {
    private static final int VERSION = 1;
    private static final int SHOWN_POLLS = 3;

    private final Assessor assessor = new Assessor(Assessor.KEPT_FINDINGS);
    private final List<Row> longestPolls = new ArrayList<>();

    /** Takes a row of any table. */
    void add(Row row) {
        Rows.sums(row).forEach(assessor::add);
        if (row.table() == Table.FINDINGS) {
            assessor.add(row.as(FindingRow.class).finding());
        }
        if (row.table() == Table.SPAWN_WINDOWS && row.number("polls") > 0) {
            keepIfLongest(row);
        }
    }

    long damaged() {
        return assessor.counts().damaged();
    }

    private void keepIfLongest(Row window) {
        longestPolls.add(window);
        longestPolls.sort(Comparator.comparingLong((Row one) -> -one.number("max_duration_ns")));
        Set<String> seen = new HashSet<>();
        longestPolls.removeIf(one -> !seen.add(hostOf(one) + "\0" + one.get("spawn_loc")) || seen.size() > SHOWN_POLLS);
    }

    List<String> lines() {
        StringWriter text = new StringWriter();
        Terminal out = new Terminal(new PrintWriter(text));
        new AssessmentText(assessor.assess(), false, out).print(incident -> null);
        for (Row window : longestPolls) {
            out.labelled(
                    "Longest",
                    Human.duration(window.number("max_duration_ns"))
                            + " from "
                            + Phrases.location((String) window.get("spawn_loc"))
                            + " on "
                            + hostOf(window));
        }
        return text.toString().lines().toList();
    }

    private static String hostOf(Row window) {
        return window.process().service() + "/" + window.process().host();
    }

    byte[] toBytes() {
        return new WireWriter()
                .part(VERSION, out -> {
                    assessor.write(out, FindingRow::write);
                    out.list(longestPolls, Row::write);
                })
                .toByteArray();
    }

    void restore(byte[] bytes) {
        WireReader in = new WireReader(bytes);
        in.restorePart(RunSummary.class, VERSION, version -> {
            assessor.restore(in, FindingRow::read);
            longestPolls.addAll(in.list(Row::read));
        });
        in.finish();
    }
}
