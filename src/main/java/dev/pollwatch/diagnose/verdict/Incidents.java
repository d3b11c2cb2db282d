package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.diagnose.Blame;
import dev.pollwatch.diagnose.Kind;
import dev.pollwatch.store.table.Row;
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
    static final Comparator<Incident> WORST_FIRST =
            Comparator.comparing(Incident::isProblem)
                    .thenComparingLong(Incident::frozenNs)
                    .thenComparing(incident -> incident.kind() == Kind.STUCK_WORKER)
                    .thenComparing(Incident::severity)
                    .thenComparing(incident -> !incident.isMachineNoise())
                    .thenComparingLong(Incident::harmNs)
                    .thenComparing(Incident::kind, Comparator.reverseOrder())
                    .thenComparingLong(Incident::worst)
                    .reversed();

    private Incidents() {}

    /** Takes the sums of {@link Findings}, worst first. */
    static List<Incident> ranked(List<Row> findings) {
        // A stuck poll is reported again as a long one when it ends. The two are one incident.
        Map<List<Object>, List<String>> stuckPolls = new HashMap<>();
        Map<List<String>, List<String>> joined = new HashMap<>();
        for (Row finding : findings) {
            List<Object> poll =
                    List.of(
                            Findings.host(finding),
                            finding.number("example_start_ns"),
                            finding.number("worker_id"));
            if (Findings.kind(finding) == Kind.STUCK_WORKER) {
                stuckPolls.put(poll, key(finding));
            } else if (Findings.kind(finding) == Kind.LONG_POLL && stuckPolls.containsKey(poll)) {
                joined.putIfAbsent(key(finding), stuckPolls.get(poll));
            }
        }
        Map<List<String>, List<Row>> groups = new LinkedHashMap<>();
        for (Row finding : findings) {
            List<String> key = key(finding);
            groups.computeIfAbsent(joined.getOrDefault(key, key), unseen -> new ArrayList<>())
                    .add(finding);
        }
        return causesFirst(groups.values().stream().map(Incident::of).sorted(WORST_FIRST).toList());
    }

    private static List<String> key(Row finding) {
        Kind kind = Findings.kind(finding);
        Blame blame = kind.blame((String) finding.get("cause"));
        return List.of(
                finding.partition().service(),
                kind.toString(),
                blame.toString(),
                kind.isAboutOneWorker()
                        ? String.valueOf(finding.get("runtime"))
                        : Findings.subject(finding),
                blame == Blame.CODE ? String.valueOf(finding.get("spawn_loc")) : "",
                kind == Kind.STUCK_WORKER ? String.valueOf(finding.get("function")) : "");
    }

    /** Moves the incidents that explain a symptom before it, since they are what to fix. */
    private static List<Incident> causesFirst(List<Incident> worstFirst) {
        Map<String, List<Incident>> causesByHost = new HashMap<>();
        for (Incident cause : worstFirst) {
            if (cause.isProblem() && !cause.kind().isSymptom()) {
                cause.findings()
                        .forEach(
                                row ->
                                        causesByHost
                                                .computeIfAbsent(
                                                        Findings.host(row),
                                                        unseen -> new ArrayList<>())
                                                .add(cause));
            }
        }
        List<Incident> ranked = new ArrayList<>();
        Set<Incident> placed = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Incident incident : worstFirst) {
            Stream.concat(
                            causesByHost
                                    .getOrDefault(
                                            Findings.host(incident.findings().get(0)), List.of())
                                    .stream()
                                    .filter(cause -> explains(cause, incident)),
                            Stream.of(incident))
                    .filter(placed::add)
                    .forEachOrdered(ranked::add);
        }
        return ranked;
    }

    private static boolean explains(Incident cause, Incident symptom) {
        return symptom.kind().isSymptom()
                && (symptom.blame() == cause.blame() || symptom.blame() == Blame.UNKNOWN)
                && cause.sinceNs() <= symptom.untilNs()
                && symptom.sinceNs() <= cause.untilNs();
    }
}
