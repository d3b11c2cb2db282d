package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.query.Database;
import dev.pollwatch.store.output.LeftOut;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The report as one file, which holds what the site would be asked for in the same scope. */
public final class HtmlReport {
    private static final int INCIDENTS_WITH_EVIDENCE = 10;

    private record Data(
            Report overview,
            List<String> warnings,
            List<HostStatus> attention,
            FlameGraphs code,
            List<IncidentPage> incidents,
            List<LeftOut> leftOut) {}

    private HtmlReport() {}

    /** Takes the database that the report was read from. */
    public static String render(Database database, Report report) throws IOException {
        PageHead head = PageHead.of(database, report.assessment(), null);
        FlameGraphs code = FlameGraphs.read(database);
        List<IncidentPage> pages = new ArrayList<>();
        for (int rank = 0; rank < report.details().size(); rank++) {
            Incident incident = report.assessment().incidents().get(rank);
            IncidentPage.Evidence evidence =
                    rank < INCIDENTS_WITH_EVIDENCE ? IncidentPage.Evidence.read(database, incident) : null;
            pages.add(IncidentPage.of(
                    incident, head, report.axis(), report.details().get(rank), evidence));
        }
        return PageFiles.selfContained(
                new Data(report, head.warnings(), head.attention(), code, pages, database.leftOut()));
    }
}
