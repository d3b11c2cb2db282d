package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.base.wire.WireReader;
import dev.pollwatch.base.wire.WireWriter;
import dev.pollwatch.ingest.segment.Scope;
import dev.pollwatch.store.table.Row;
import dev.pollwatch.store.table.Table;
import java.util.List;

/**
 * Gathers rows of the small tables in bounded space, and assesses them. Rows may come in any order,
 * and may have been added up before.
 */
public final class Assessor {
    /** How many sums of findings are enough to rank the incidents of a fleet. */
    public static final int KEPT_FINDINGS = 5_000;

    private static final int VERSION = 2;

    private final Findings findings;
    private final Coverage coverage = new Coverage();
    private final Requests requests = new Requests();

    public Assessor(int keptFindings) {
        findings = new Findings(keptFindings);
    }

    /** Whether a row has a say in the assessment. The others need not be sent to it. */
    public static boolean reads(Row row) {
        return switch (row.table()) {
            case RUNTIME_WINDOWS, PROCESS_WINDOWS, HEAP_WINDOWS -> false;
            case STACK_WINDOWS -> "cpu".equals(row.get("source"));
            default -> true;
        };
    }

    /** Takes a row of any table. */
    public void add(Row row) {
        if (!reads(row)) {
            return;
        }
        coverage.add(row);
        requests.add(row);
        if (row.table() == Table.FINDINGS) {
            findings.add(row);
        }
    }

    public Coverage coverage() {
        return coverage;
    }

    public Assessment assess() {
        return assess(Scope.ALL, List.of(), false);
    }

    /** For the rows of a scope, of which some names, such as {@code --host x}, matched nothing. */
    public Assessment assess(Scope scope, List<String> unmatched, boolean lacksRows) {
        List<Incident> incidents = Incidents.ranked(findings.worstFirst());
        List<Route> routes = requests.routes(coverage);
        List<Change> changes = requests.changes();
        return new Assessment(
                Verdict.of(
                        incidents,
                        changes,
                        coverage,
                        new Examined(
                                scope,
                                unmatched,
                                lacksRows,
                                !routes.isEmpty(),
                                requests.isTooShort())),
                incidents,
                findings.dropped(),
                routes,
                requests.droppedSpans(),
                changes,
                BlindSpot.in(coverage, !routes.isEmpty(), requests.isTooShort()),
                coverage.counts());
    }

    public void write(WireWriter out) {
        out.part(
                VERSION,
                to -> {
                    findings.write(to);
                    coverage.write(to);
                    requests.write(to);
                });
    }

    public void restore(WireReader in) {
        in.restorePart(
                Assessor.class,
                VERSION,
                version -> {
                    findings.restore(in);
                    coverage.restore(in);
                    if (version >= 2) {
                        requests.restore(in);
                    }
                });
    }
}
