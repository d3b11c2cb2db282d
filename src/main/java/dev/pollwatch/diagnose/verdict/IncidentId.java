package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.diagnose.rule.Finding;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * Names an incident in a link. Which findings make an incident depends on the scope, so the name is that of one
 * finding: a hash of its service, kind and subject, and then one of its host and of a route's onset.
 */
public final class IncidentId {
    private static final int SUBJECT_DIGITS = 10;
    private static final int HOST_DIGITS = 6;

    private IncidentId() {}

    static String of(Finding finding) {
        return subject(finding)
                + DigestUtils.sha256Hex(
                                finding.process().host() + (finding.requests() == null ? "" : finding.onsetNs()))
                        .substring(0, HOST_DIGITS);
    }

    public static boolean isWellFormed(String id) {
        return id.matches("[0-9a-f]{" + (SUBJECT_DIGITS + HOST_DIGITS) + "}");
    }

    /** The incident with that finding, or else the first with its subject on another host. */
    public static Optional<Incident> find(String id, List<Incident> incidents) {
        return first(incidents, finding -> of(finding).equals(id))
                .or(() -> first(incidents, finding -> id.startsWith(subject(finding))));
    }

    private static Optional<Incident> first(List<Incident> incidents, Predicate<Finding> wanted) {
        return incidents.stream()
                .filter(incident -> incident.withEffects()
                        .flatMap(one -> one.findings().stream())
                        .anyMatch(wanted))
                .findFirst();
    }

    private static String subject(Finding finding) {
        String key =
                String.join("\0", finding.process().service(), finding.kind().name(), finding.subject());
        return DigestUtils.sha256Hex(key).substring(0, SUBJECT_DIGITS);
    }
}
