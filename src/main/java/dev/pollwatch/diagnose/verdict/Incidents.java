package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.diagnose.polls.StuckWorker;
import dev.pollwatch.diagnose.rule.Blame;
import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.rule.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Groups findings into incidents, and ranks those. */
final class Incidents {
    /** A frozen runtime issues no wakes, so nobody is seen to wait for it: it comes first. */
    static final Comparator<Incident> WORST_FIRST = Comparator.comparing(Incident::isProblem)
            .thenComparingLong(Incident::frozenNs)
            .thenComparing(incident -> incident.kind().equals(StuckWorker.KIND))
            .thenComparing(Incident::severity)
            .thenComparing(incident -> !incident.isMachineNoise())
            .thenComparingLong(Incident::harmNs)
            .thenComparing(incident -> incident.kind().name(), Comparator.reverseOrder())
            .thenComparingLong(Incident::worst)
            .reversed();

    private Incidents() {}

    /** Takes the sums of {@link Findings}, worst first. */
    static List<Incident> ranked(List<Finding> findings) {
        // A stuck poll is reported again as a long one when it ends. The two are one incident.
        Map<StuckWorker.Poll, List<String>> stuckPolls = new HashMap<>();
        Map<List<String>, List<String>> joined = new HashMap<>();
        for (Finding finding : findings) {
            StuckWorker.Poll poll = StuckWorker.Poll.of(finding);
            if (finding.kind().equals(StuckWorker.KIND)) {
                stuckPolls.put(poll, key(finding));
            } else if (StuckWorker.isEndedBy(finding) && stuckPolls.containsKey(poll)) {
                joined.putIfAbsent(key(finding), stuckPolls.get(poll));
            }
        }
        Map<List<String>, List<Finding>> groups = new LinkedHashMap<>();
        for (Finding finding : findings) {
            List<String> key = joined.getOrDefault(key(finding), key(finding));
            groups.computeIfAbsent(key, unseen -> new ArrayList<>()).add(finding);
        }
        return causesFirst(
                groups.values().stream().map(Incident::of).sorted(WORST_FIRST).toList());
    }

    private static List<String> key(Finding finding) {
        Kind kind = finding.kind();
        return List.of(
                finding.process().service(),
                kind.name(),
                finding.blame().toString(),
                kind.is(Kind.Trait.ABOUT_ONE_WORKER) ? String.valueOf(finding.runtime()) : finding.subject(),
                finding.blame() == Blame.CODE ? String.valueOf(finding.location()) : "",
                kind.equals(StuckWorker.KIND) ? String.valueOf(finding.suspect().function()) : "");
    }

    /** Moves the incidents that explain a symptom before it, since they are what to fix. */
    private static List<Incident> causesFirst(List<Incident> worstFirst) {
        Map<String, List<Incident>> causesByHost = new HashMap<>();
        for (Incident cause : worstFirst) {
            for (Finding one : cause.isProblem() && !cause.isSymptom() ? cause.findings() : List.<Finding>of()) {
                causesByHost
                        .computeIfAbsent(one.host(), unseen -> new ArrayList<>())
                        .add(cause);
            }
        }
        List<Incident> ranked = new ArrayList<>();
        Set<Incident> placed = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Incident incident : worstFirst) {
            List<Incident> nearby =
                    causesByHost.getOrDefault(incident.findings().get(0).host(), List.of());
            Stream.concat(nearby.stream().filter(cause -> explains(cause, incident)), Stream.of(incident))
                    .filter(placed::add)
                    .forEachOrdered(ranked::add);
        }
        return ranked;
    }

    private static boolean explains(Incident cause, Incident symptom) {
        return symptom.isSymptom()
                && (symptom.blame() == cause.blame() || symptom.blame() == Blame.UNKNOWN)
                && cause.sinceNs() <= symptom.untilNs()
                && symptom.sinceNs() <= cause.untilNs();
    }
}
