package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.IncompleteData;
import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.verdict.BlindSpot;
import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.diagnose.verdict.IncidentId;
import dev.pollwatch.query.Database;
import dev.pollwatch.query.profile.HeapInUse;
import dev.pollwatch.store.table.Table;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * All that an incident's page shows.
 *
 * @param attention those of its hosts that are stuck or silent
 * @param hosts the worst of its findings on each of its first hosts
 * @param evidence null in a file, for all but the first incidents
 */
public record IncidentPage(
        Incident incident,
        List<HostStatus> attention,
        List<BlindSpot> notMeasured,
        TimeAxis axis,
        IncidentDetails details,
        List<Host> hosts,
        @Nullable Evidence evidence) {
    private static final int MAX_HOSTS = 100;

    record Host(String host, long occurrences, String worst, long sinceNs, long untilNs) {
        static Host of(Finding finding) {
            return new Host(
                    finding.process().host(),
                    finding.cases().count(),
                    finding.kind().value(finding.example().value()),
                    finding.cases().startNs(),
                    finding.cases().endNs());
        }
    }

    /**
     * The parts that take queries of their own.
     *
     * @param code null if no code is to blame
     * @param workers null if its example is no moment
     */
    record Evidence(@Nullable FlameGraphs code, @Nullable WorkerTimeline workers) {
        static Evidence read(Database database, Incident incident) throws IOException {
            boolean hasCode =
                    incident.blame() != Blame.MACHINE && !incident.kind().equals(IncompleteData.KIND);
            return new Evidence(
                    hasCode ? FlameGraphs.read(database, incident) : null,
                    incident.unit().equals("ns") && !incident.isAboutRequests()
                            ? WorkerTimeline.read(database, incident.findings().get(0))
                            : null);
        }
    }

    /** The page of the incident that an id names, if it is in the scope. */
    public static Optional<IncidentPage> read(Database database, String id, @Nullable ViewerLinks viewer)
            throws IOException {
        PageHead head = PageHead.read(database, null);
        Incident incident = IncidentId.find(id, head.assessment().incidents()).orElse(null);
        if (incident == null) {
            return Optional.empty();
        }
        database.attach(Table.STACKS);
        HeapInUse.attach(database);
        TimeAxis axis = TimeAxis.read(database);
        IncidentDetails details =
                IncidentDetails.read(database, List.of(incident), axis, viewer).get(0);
        return Optional.of(of(incident, head, axis, details, Evidence.read(database, incident)));
    }

    static IncidentPage of(
            Incident incident, PageHead head, TimeAxis axis, IncidentDetails details, @Nullable Evidence evidence) {

        return new IncidentPage(
                incident,
                head.attention().stream()
                        .filter(status -> status.service().equals(incident.service()))
                        .filter(status -> incident.hosts().contains(status.host()))
                        .toList(),
                head.assessment().notMeasured(),
                axis,
                details,
                IncidentDetails.worstPerHost(incident, MAX_HOSTS).map(Host::of).toList(),
                evidence);
    }
}
