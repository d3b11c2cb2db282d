package dev.pollwatch.job.monitor;

import dev.pollwatch.diagnose.rule.Finding;
import dev.pollwatch.diagnose.verdict.Findings;
import dev.pollwatch.diagnose.verdict.Incident;
import dev.pollwatch.diagnose.verdict.Incidents;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Holds findings for a moment and sets them against the recent ones, so that one fault is announced once, under its
 * cause. What goes on is found again in each window, so none of this needs to be stored.
 */
final class Announcer {
    /** The findings of one window come within this time of each other. */
    static final long HOLD_MS = 500;

    private static final long RECENT_MS = Duration.ofMinutes(10).toMillis();
    private static final int MOST_RECENT = 20_000;

    private final List<Finding> held = new ArrayList<>();

    /** The sums of findings, those that were added to longest ago first. */
    private final Map<List<Object>, Recent> recent = new LinkedHashMap<>();

    private record Recent(Finding sum, long atMs) {}

    /** A finding, and its incident if that has effects. */
    record Announcement(Finding finding, @Nullable Incident incident, boolean isEffect) {
        /** What to alert on, which for an effect is its cause. */
        Finding alert() {
            if (incident == null) {
                return finding;
            }
            Finding cause = isEffect ? incident.findings().get(0) : finding;
            return cause.as(incident.severity(), incident.headline() + ". " + cause.message());
        }
    }

    /** Returns whether it is the first since the last release. */
    boolean hold(Finding finding, long nowMs) {
        Recent before = recent.remove(Findings.key(finding));
        recent.put(
                Findings.key(finding),
                new Recent(before == null ? finding : Findings.plus(before.sum, finding), nowMs));
        for (Iterator<Recent> oldest = recent.values().iterator();
                oldest.next().atMs < nowMs - RECENT_MS || recent.size() > MOST_RECENT; ) {
            oldest.remove();
        }
        held.add(finding);
        return held.size() == 1;
    }

    /** Gives the effects last. */
    List<Announcement> release() {
        Set<String> services = held.stream().map(one -> one.process().service()).collect(Collectors.toSet());
        List<Finding> sums = held.isEmpty()
                ? List.of()
                : recent.values().stream()
                        .map(Recent::sum)
                        .filter(sum -> services.contains(sum.process().service()))
                        .toList();
        Map<List<Object>, Announcement> known = new HashMap<>();
        for (Incident incident : Incidents.among(sums)) {
            if (!incident.effects().isEmpty()) {
                incident.findings()
                        .forEach(sum -> known.put(Findings.key(sum), new Announcement(sum, incident, false)));
                incident.effects().stream()
                        .flatMap(effect -> effect.findings().stream())
                        .forEach(sum -> known.put(Findings.key(sum), new Announcement(sum, incident, true)));
            }
        }
        List<Announcement> released = held.stream()
                .map(finding -> {
                    Announcement its =
                            known.getOrDefault(Findings.key(finding), new Announcement(finding, null, false));
                    return new Announcement(finding, its.incident, its.isEffect);
                })
                .sorted(Comparator.comparing(Announcement::isEffect))
                .toList();
        held.clear();
        return released;
    }
}
