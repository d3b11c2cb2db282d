package dev.pollwatch.diagnose.verdict;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.diagnose.IncompleteData;
import dev.pollwatch.diagnose.machine.ProcessPaused;
import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.Evidence;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.rule.Finding.Harm;
import dev.pollwatch.diagnose.rule.IncidentFacts;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.Severity;
import dev.pollwatch.diagnose.rule.Suspect;
import dev.pollwatch.summary.Votes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The findings of one service, kind and subject, across windows and hosts. What is no sum, minimum or maximum comes
 * from the worst finding.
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
        @JsonUnwrapped Suspect suspect,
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
        @Nullable String rule,
        @Nullable Map<String, Number> evidence,
        @JsonIgnore long frozenNs,
        @JsonIgnore List<Finding> findings) {
    private static final int MAX_HOSTS = 100;
    private static final long NOISE_BELOW_NS = 1_000_000_000;

    static Incident of(List<Finding> findings) {
        List<String> hosts =
                findings.stream().map(one -> one.process().host()).distinct().toList();
        Finding sum = addUp(findings);
        Kind kind = sum.kind();
        Optional<Harm> harm = Optional.ofNullable(sum.harm());
        Optional<Evidence> evidence = Optional.ofNullable(sum.evidence());
        IncidentFacts facts = new IncidentFacts(
                kind,
                sum.cases().count(),
                findings.stream().mapToLong(one -> one.example().value()).max().orElseThrow(),
                harm.map(Harm::longestStallNs).orElse(0L),
                Objects.toString(sum.cause(), ""),
                sum.location(),
                sum.suspect().withRoute(routeOf(findings)));
        boolean frozen = facts.isFrozen();
        String headline = kind.headline().apply(facts) + ", on " + Human.andMore(hosts.get(0), hosts.size(), "host");
        return new Incident(
                kind,
                frozen ? Severity.CRITICAL : sum.severity(),
                sum.blame(),
                sum.cause(),
                frozen ? "Frozen runtime" : kind.title(),
                headline,
                sum.process().service(),
                hosts.stream().limit(MAX_HOSTS).toList(),
                hosts.size(),
                sum.runtime(),
                sum.location(),
                facts.suspect(),
                facts.occurrences(),
                facts.worstValue(),
                kind.unit(),
                sum.cases().startNs(),
                sum.cases().endNs(),
                harm.map(Harm::workerLostNs).orElse(null),
                harm.map(Harm::othersWaitedNs).orElse(null),
                harm.map(Harm::runtimeStalledNs).orElse(null),
                harm.map(Harm::longestStallNs).orElse(null),
                sum.message(),
                evidence.map(Evidence::rule).orElse(null),
                evidence.map(Evidence::numbers).orElse(null),
                frozen ? facts.longestStallNs() : 0,
                findings);
    }

    /** That of two thirds of the occurrences. A fault in shared code has none. */
    private static @Nullable String routeOf(List<Finding> findings) {
        Votes<String> routes = new Votes<>();
        // A finding that only extends something has no occurrence of its own.
        findings.forEach(
                one -> routes.add(one.suspect().route(), Math.max(1, one.cases().count())));
        return 3 * routes.weightOf(routes.winner()) >= 2 * routes.total() ? routes.winner() : null;
    }

    /** Findings of two kinds in one incident are about the same polls, so a host counts the larger. */
    private static Finding addUp(List<Finding> findings) {
        Map<List<Object>, Finding> byKind = new HashMap<>();
        findings.forEach(one -> byKind.merge(List.of(one.host(), one.kind()), one, Findings::plus));
        Map<String, Finding> byHost = new HashMap<>();
        for (Finding one : byKind.values()) {
            byHost.merge(one.host(), one, (a, b) -> Findings.combine(a, b, Math::max));
        }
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

    public @Nullable String route() {
        return suspect.route();
    }

    /** Whether it says that the service is unwell, and not just that data is lacking. */
    public boolean isProblem() {
        return severity != Severity.INFO && !kind.equals(IncompleteData.KIND);
    }

    boolean isSymptom() {
        return kind.is(Kind.Trait.SYMPTOM);
    }

    /** The time that it took from workers and from other tasks, or an estimate of it. */
    long harmNs() {
        if (workerLostNs != null) {
            return workerLostNs + Objects.requireNonNullElse(othersWaitedNs, 0L);
        } else if (kind.equals(ProcessPaused.KIND)) {
            // A quota's pauses are all about as long, and their sum is not stored.
            return occurrences * worst;
        }
        return unit.equals("ns") ? worst : 0;
    }

    /** Any shared host causes a little harm, which must not outrank a fault of the service. */
    boolean isMachineNoise() {
        return blame == Blame.MACHINE && harmNs() < NOISE_BELOW_NS;
    }
}
