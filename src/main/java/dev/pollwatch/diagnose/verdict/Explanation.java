package dev.pollwatch.diagnose.verdict;

import dev.pollwatch.base.text.Human;
import dev.pollwatch.base.text.ShortNames;
import dev.pollwatch.base.text.Terminal;
import dev.pollwatch.diagnose.Detectors;
import dev.pollwatch.diagnose.rule.Condition;
import dev.pollwatch.diagnose.rule.Evidence;
import dev.pollwatch.diagnose.rule.Kind;
import dev.pollwatch.diagnose.rule.NearMiss;
import dev.pollwatch.diagnose.rule.Rule;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What {@code --explain} prints: the rule that decided, and each figure beside its limit. */
public record Explanation(Terminal out) {
    private static final int SHOWN_MISSES = 10;
    private static final String INDENT = "    ";

    void incident(Incident incident) {
        if (incident.rule() == null || incident.evidence() == null) {
            out.line(INDENT + "No rule was stored, since a release before 0.3 found it.");
        } else {
            explain(
                    Evidence.of(incident.rule(), incident.evidence()),
                    incident.kind().rules());
        }
    }

    void nearMisses(List<NearMiss> misses) {
        out.heading(
                misses.isEmpty()
                        ? "No rule came within a factor of two of a limit."
                        : "Came near, and raised nothing there (the nearest of each rule)");
        for (NearMiss miss : misses.stream().limit(SHOWN_MISSES).toList()) {
            String host = miss.host() == null ? "" : "/" + miss.host();
            out.line("  %s%s at %s %s"
                    .formatted(miss.service(), host, Human.time(miss.startNs()), ShortNames.location(miss.subject()))
                    .stripTrailing());
            List<Rule<?>> rules = Detectors.KINDS.stream()
                    .map(Kind::rules)
                    .filter(all -> find(miss.rule(), all).isPresent())
                    .findFirst()
                    .orElse(List.of());
            explain(Evidence.of(miss.rule(), miss.evidence()), rules);
        }
        out.more(misses.size() - SHOWN_MISSES, "rule");
    }

    /** The evidence of a cause also has the figures of the rule that raised its finding. */
    private void explain(Evidence evidence, List<Rule<?>> rules) {
        Rule<?> rule = find(evidence.rule(), rules).orElse(null);
        if (rule == null) {
            out.paragraph(INDENT, "Rule " + evidence.rule() + ", of another release: " + evidence.numbers());
            return;
        }
        Stream<Rule<?>> raising = rules.stream()
                .filter(one -> one.cause() == null
                        && rule.cause() != null
                        && one.allConditions().stream()
                                .allMatch(its -> evidence.figures().containsKey(its.figure())));
        for (Rule<?> one : Stream.concat(raising, Stream.of(rule)).toList()) {
            out.paragraph(INDENT, "Rule " + one.id() + ": " + one.meaning());
            one.conditions().forEach(condition -> figure(condition, "needs", evidence));
            Stream.ofNullable(one.graver()).forEach(condition -> figure(condition, "graver if", evidence));
        }
    }

    private void figure(Condition<?> condition, String role, Evidence evidence) {
        Double seen = evidence.figures().get(condition.figure());
        out.line("%s  %-4s %s = %s; %s %s"
                .formatted(
                        INDENT,
                        condition.isMetIn(evidence) ? "met" : "not",
                        condition.figure(),
                        seen == null ? "not measured" : condition.show(seen),
                        role,
                        condition.describe(condition.limitIn(evidence))));
    }

    private static Optional<Rule<?>> find(String id, List<Rule<?>> rules) {
        return rules.stream().filter(rule -> rule.id().equals(id)).findFirst();
    }
}
