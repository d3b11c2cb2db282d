package dev.pollwatch.diagnose.verdict;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.diagnose.Blame;
import dev.pollwatch.diagnose.Finding.Severity;
import dev.pollwatch.diagnose.IncidentFacts;
import dev.pollwatch.diagnose.Kind;
import dev.pollwatch.store.table.Row;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The findings of one service, kind and subject, across windows and hosts. What is no sum, minimum
 * or maximum comes from the worst finding.
 *
 * @param hosts worst first, and at most {@link #MAX_HOSTS}
 * @param findings its sums per host, kind and subject, worst first
 */
public record Incident(
        Kind kind,
        Severity severity,
        Blame blame,
        @Nullable String cause,
        String title,
        String headline,
        String service,
        List<String> hosts,
        int hostCount,
        @Nullable String runtime,
        @Nullable String spawnLoc,
        @Nullable String function,
        @Nullable String callPath,
        @Nullable String culprit,
        @Nullable String route,
        long occurrences,
        long worst,
        String unit,
        long sinceNs,
        long untilNs,
        @Nullable Long workerLostNs,
        @Nullable Long othersWaitedNs,
        @Nullable Long runtimeStalledNs,
        @Nullable Long longestStallNs,
        String message,
        @JsonIgnore List<Row> findings) {
    private static final int MAX_HOSTS = 100;

    private static final long NOISE_BELOW_NS = 1_000_000_000;

    static Incident of(List<Row> findings) {
        List<String> hosts = findings.stream().map(row -> row.text("host")).distinct().toList();
        Row sum = addUp(findings);
        Kind kind = Findings.kind(sum);
        IncidentFacts facts =
                new IncidentFacts(
                        sum.number("occurrences"),
                        findings.stream().mapToLong(row -> row.number("worst")).max().orElseThrow(),
                        sum.number("longest_stall_ns"),
                        (String) sum.get("cause"),
                        routeOf(findings),
                        (String) sum.get("spawn_loc"),
                        (String) sum.get("function"),
                        (String) sum.get("call_path"),
                        (String) sum.get("culprit"));
        return new Incident(
                kind,
                facts.longestStallNs() >= Kind.FROZEN_NS
                        ? Severity.CRITICAL
                        : Findings.severity(sum),
                kind.blame(facts.cause()),
                facts.cause(),
                kind.title(facts),
                kind.headline(facts) + ", on " + Human.andMore(hosts.get(0), hosts.size(), "host"),
                sum.partition().service(),
                hosts.stream().limit(MAX_HOSTS).toList(),
                hosts.size(),
                (String) sum.get("runtime"),
                facts.location(),
                facts.function(),
                facts.callPath(),
                facts.culprit(),
                facts.route(),
                facts.occurrences(),
                facts.worst(),
                kind.unit(),
                sum.number("start_ns"),
                sum.number("end_ns"),
                (Long) sum.get("worker_lost_ns"),
                (Long) sum.get("others_waited_ns"),
                (Long) sum.get("runtime_stalled_ns"),
                (Long) sum.get("longest_stall_ns"),
                sum.text("message"),
                findings);
    }

    /** That of two thirds of the occurrences. A fault in shared code has none. */
    private static @Nullable String routeOf(List<Row> findings) {
        Map<String, Long> routes = new HashMap<>();
        long all = 0;
        for (Row row : findings) {
            // A row that only extends something has no occurrence of its own.
            long weight = Math.max(1, row.number("occurrences"));
            all += weight;
            if (row.get("route") instanceof String route) {
                routes.merge(route, weight, Long::sum);
            }
        }
        for (Map.Entry<String, Long> route : routes.entrySet()) {
            if (3 * route.getValue() >= 2 * all) {
                return route.getKey();
            }
        }
        return null;
    }

    /** A stuck poll that ends is reported under two kinds, so a host counts the larger of them. */
    private static Row addUp(List<Row> findings) {
        Map<List<String>, Row> byKind = new HashMap<>();
        findings.forEach(
                row ->
                        byKind.merge(
                                List.of(row.text("host"), row.text("kind")), row, Findings::plus));
        Map<String, Row> byHost = new HashMap<>();
        byKind.values()
                .forEach(
                        row ->
                                byHost.merge(
                                        row.text("host"),
                                        row,
                                        (a, b) -> Findings.combine(a, b, Math::max)));
        return byHost.values().stream().reduce(Findings::plus).orElseThrow();
    }

    /** Its name in a link. */
    @JsonProperty
    public String id() {
        return IncidentId.of(findings.get(0));
    }

    /** Its spawn location, shortened for people. */
    @JsonProperty
    public @Nullable String location() {
        return spawnLoc == null ? null : ShortNames.location(spawnLoc);
    }

    /** Whether it says that the service is unwell, and not just that data is lacking. */
    public boolean isProblem() {
        return severity != Severity.INFO && kind != Kind.INCOMPLETE_DATA;
    }

    /** The time that it took from workers and from other tasks, or an estimate of it. */
    long harmNs() {
        if (workerLostNs != null) {
            return workerLostNs + Objects.requireNonNullElse(othersWaitedNs, 0L);
        } else if (kind == Kind.PROCESS_PAUSED) {
            // A quota's pauses are all about as long, and their sum is not stored.
            return occurrences * worst;
        }
        return unit.equals("ns") ? worst : 0;
    }

    /** Any shared host causes a little harm, which must not outrank a fault of the service. */
    boolean isMachineNoise() {
        return blame == Blame.MACHINE && harmNs() < NOISE_BELOW_NS;
    }

    /** The longest stall, if that counts as a frozen runtime, or else 0. */
    long frozenNs() {
        return longestStallNs != null && longestStallNs >= Kind.FROZEN_NS ? longestStallNs : 0;
    }
}
