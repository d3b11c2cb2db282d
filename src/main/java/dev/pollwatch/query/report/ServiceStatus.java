package dev.pollwatch.query.report;

import dev.pollwatch.diagnose.verdict.Assessment;
import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.diagnose.verdict.Verdict;
import dev.pollwatch.query.Database;
import dev.pollwatch.store.output.LeftOut;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One service in the view of the fleet.
 *
 * @param lastNs the end of its newest segment in the scope
 * @param open the first of the incidents that have not been seen to end
 * @param routeCount the routes that those incidents show slow, failing or hung
 * @param attention the first of its hosts that are stuck or silent
 */
public record ServiceStatus(
        String service,
        Verdict verdict,
        long hosts,
        @Nullable Long lastNs,
        List<Incident> open,
        int openCount,
        int endedCount,
        long routeCount,
        List<HostStatus> attention,
        int attentionCount,
        long silentCount,
        List<LeftOut> leftOut) {
    /** By level, and then by what is still going on. */
    public static final Comparator<ServiceStatus> WORST_FIRST = Comparator.comparing(
                    (ServiceStatus status) -> status.verdict().level())
            .thenComparing(status -> status.openCount() == 0)
            .thenComparing(status -> status.attention().isEmpty())
            .thenComparing(ServiceStatus::service);

    private static final int MAX_INCIDENTS = 5;
    private static final int MAX_HOSTS = 5;

    private record Uploads(long hosts, @Nullable Long lastNs) {}

    /** Reads a database over one service. {@code newestNs} is where the whole fleet's data ends. */
    public static ServiceStatus read(Database database, @Nullable Long newestNs) {
        Assessment assessment = Report.assess(database);
        Uploads uploads = database.one(
                Uploads.class,
                "SELECT count(DISTINCT host) AS hosts, coalesce((%s), max(end_ns)) AS last_ns FROM segments"
                        .formatted(NewestData.endUpTo("?")),
                Objects.requireNonNullElse(newestNs, Long.MAX_VALUE));
        List<Incident> problems =
                assessment.incidents().stream().filter(Incident::isProblem).toList();
        List<Incident> open = problems.stream()
                .filter(incident -> incident.state() != Incident.State.ENDED)
                .toList();
        List<HostStatus> attention = HostStatus.read(database, newestNs);
        return new ServiceStatus(
                database.scope().services().get(0),
                assessment.verdict(),
                uploads.hosts(),
                uploads.lastNs(),
                open.stream().limit(MAX_INCIDENTS).toList(),
                open.size(),
                problems.size() - open.size(),
                open.stream()
                        .flatMap(Incident::withEffects)
                        .filter(Incident::isAboutRequests)
                        .map(one -> one.method() + " " + one.route())
                        .distinct()
                        .count(),
                attention.stream().limit(MAX_HOSTS).toList(),
                attention.size(),
                attention.stream().filter(HostStatus::silent).count(),
                database.leftOut());
    }
}
