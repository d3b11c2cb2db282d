package dev.pollwatch.assess;

import dev.pollwatch.table.Row;
import dev.pollwatch.table.Table;
import dev.pollwatch.wire.WireReader;
import dev.pollwatch.wire.WireWriter;
import java.util.List;

/**
 * Gathers rows of the small tables in bounded space, and assesses them. Rows may come in any order,
 * and may have been added up before.
 */
public final class Assessor {
    /** How many sums of findings are enough to rank the incidents of a fleet. */
    public static final int KEPT_FINDINGS = 5_000;

    private static final int VERSION = 1;

    private final Findings findings;
    private final Coverage coverage = new Coverage();

    public Assessor(int keptFindings) {
        findings = new Findings(keptFindings);
    }

    /** Takes a row of any table. */
    public void add(Row row) {
        coverage.add(row);
        if (row.table() == Table.FINDINGS) {
            findings.add(row);
        }
    }

    public Coverage coverage() {
        return coverage;
    }

    public Assessment assess() {
        List<Incident> incidents = Incidents.ranked(findings.worstFirst());
        return new Assessment(
                Verdict.of(incidents, coverage),
                incidents,
                findings.dropped(),
                BlindSpot.in(coverage),
                coverage.counts());
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                to -> {
                    findings.write(to);
                    coverage.write(to);
                });
    }

    public void restore(WireReader in) {
        in.restorePart(
                Assessor.class,
                VERSION,
                version -> {
                    findings.restore(in);
                    coverage.restore(in);
                });
    }
}
